// The ACP agent behind `acp serve`: a client of the controller that gives any ACP editor durable threads on any
// provider. A session is a thread, a prompt is an input, and a permission request is an approval.
export { serveAcp } from './server.ts';

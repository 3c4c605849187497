// The hub's HTTP and WebSocket server. It authenticates and validates each request as its route declares, and then calls
// the handler of the feature that the route belongs to.

export { startHub } from './start.ts';

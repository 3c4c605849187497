// What `acp serve` needs to act as an editor's ACP agent.
export { serveAcp } from '../acp-server/index.ts';

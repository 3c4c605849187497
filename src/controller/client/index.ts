// The client of a controller: `connect()`, the socket link under it, and the SDK's handles. It runs in the caller's
// process, and loads neither zod nor the controller. `http/` and `workflows/` have entries of their own.
export { connect, createClient, type IConnectOptions } from './connect.ts';
export { defaultProvider } from './default-provider.ts';
export { createLink, mismatchWarnings } from './link.ts';
export { defaultStateRoot, type ILocation, stateHome } from './location.ts';
export { requestAgentHq } from './request.ts';
export * from './sdk/index.ts';
export { requestOwner, requireOwner } from './socket.ts';
export { stopController } from './stop.ts';

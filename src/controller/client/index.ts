// The client of a controller: `connect()`, the socket link under it, and the SDK's handles. It runs in the caller's
// process, and loads neither zod nor the controller. `http/` and `workflows/` have entries of their own.
// `socket.ts` is left out, since its declarations need Node's types and the package's must not.

export { ACCOUNT_VARIABLE } from '../system/account-homes.ts';
export { statePaths } from '../system/state-root.ts';
export { connect, createClient, type IConnectOptions } from './connect.ts';
export { defaultProvider } from './default-provider.ts';
export { createLink, mismatchWarnings } from './link.ts';
export { defaultStateRoot, type ILocation, stateHome } from './location.ts';
export { requestAgentHq } from './request.ts';
export * from './sdk/index.ts';
export { stopController } from './stop.ts';

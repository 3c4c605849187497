// The runtime: takes ownership of a state root, joins the core and the features, and serves requests on the socket.
export type { IAgentHq } from './agent-hq.ts';
export { createAgentHq } from './create.ts';
export type { IStorageDescriptor, IStorageMaintenanceOperation } from './maintenance.ts';
export type { IAgentHqOptions } from './options.ts';
export { isPreviousRuntimeStopped } from './ownership.ts';

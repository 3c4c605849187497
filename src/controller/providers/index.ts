// Providers: the adapters that translate between the controller and an agent's CLI. This file exports the interfaces
// that each of them implements. `built-in.ts` lists ours, and `registry.ts` starts each on first use.
export type { IAcpAgent } from './acp/index.ts';
export type * from './port.ts';
export type * from './port-context.ts';
export type * from './port-history.ts';
export type * from './port-reads.ts';
export type * from './port-tools.ts';
export type * from './port-turns.ts';

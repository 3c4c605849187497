// The adapter for any agent that speaks the Agent Client Protocol. It runs one process for each thread.
export type { IAcpAgent, IAcpOptions } from './agents.ts';
export { acpFactories } from './factories.ts';

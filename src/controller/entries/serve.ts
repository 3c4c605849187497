// What the command line needs to run a controller in its own process.
export type { IAcpAgent } from '../providers/acp/agents.ts';
export type { IAgentHq } from '../runtime/agent-hq.ts';
export { createAgentHq } from '../runtime/create.ts';
export { AcpAgentSchema } from '../runtime/options.ts';
export { isPreviousRuntimeStopped } from '../runtime/ownership.ts';

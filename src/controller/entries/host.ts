// What the command line needs to know about this machine: its processes, whether this one is an agent's, and where a
// state root keeps its files.
export { requirePerson } from '../system/agent-mark.ts';
export { listProcesses } from '../system/process-table.ts';
export { statePaths } from '../system/state-root.ts';

// For commands that run an agent's files, whose processes must have no more rights than the agent.
export { prepareAgentMark, startAsAgent } from '../system/agent-mark.ts';

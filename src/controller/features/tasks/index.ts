// Tasks: agents that delegate to each other. It has members, messages, requests and reports, the scheduler that starts
// their turns, and the agents' `hq_` tools.
export { Tasks } from './tasks.ts';

// Program tools: functions that a program gives one thread's agent. The controller records each call, hands it to at
// most one program, and tells the model when it cannot say whether the call ran.
export { ProgramTools } from './program-tools.ts';

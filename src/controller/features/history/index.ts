// History: reads and searches the sessions that the CLIs have saved, observes those that other clients drive, and
// resolves uncertain actions by what it finds there.
export type { IConversation, IMessage } from './conversation.ts';
export { History } from './history.ts';
export type { ISessionKey } from './records.ts';

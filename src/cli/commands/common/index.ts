// What the implementations of several topics share: a client for the command, the look-up of names and ID prefixes,
// and the conversion of flags into settings.
export { withClient, withThread } from './client.ts';
export { type ILastInput, readLastInput } from './last-outcome.ts';
export {
  completeId,
  findId,
  findSession,
  findThread,
  findThreadById,
  findThreadNamed,
  findThreadOfSession,
  findTurn,
  MIN_PREFIX,
  matchPrefix,
  nullIfNotFound,
  sessionScope,
} from './lookup.ts';
export {
  givenSettings,
  type IFileChoices,
  readAgentSettings,
  readAllSettings,
  readFileChoices,
  readOutputSchema,
  readRules,
  readStartupSettings,
} from './settings.ts';
export { type IFlagSetup, readSetup } from './setup.ts';
export { changeThread, printThread } from './thread-result.ts';
export { withTurnSession } from './turn-following.ts';

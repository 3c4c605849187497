// What the implementations of several topics share: a client for the command, the look-up of names and ID prefixes,
// and the conversion of flags into settings.

export { fromAnywhere, readEveryProject, wantsAll, wasUsedSince } from './all-projects.ts';
export { withClient, withThread } from './client.ts';
export { choose, confirm, declined, shouldAsk } from './confirm.ts';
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
  receiptsOfWork,
  sessionScope,
} from './lookup.ts';
export {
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
export { describeProgress, withSpinner } from './worktree-progress.ts';

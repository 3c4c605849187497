// The core's entry for code that runs in the store worker: the ledger's records, the journal and the helpers for tables.
// Nothing here loads zod.
export {
  appendEvent,
  JOURNAL_TABLES,
  journalHead,
  journalled,
  oldestSequence,
  skipToSequence,
} from './events/journal.ts';
export { pruneEvents } from './events/pruning.ts';
export { listTransitions, TRANSITION_INDEX } from './events/transitions.ts';
export type { IFeatureStore, IInboxPart, IRestoreStep } from './feature-store.ts';
export {
  BUSY_TIMEOUT,
  checkStamp,
  checkStateDatabase,
  type IMigration,
  type IStamp,
  openStateDatabase,
  readStampRow,
  setLedgerId,
} from './store/open.ts';
export { type IPageRequest, readPage, seekPage } from './store/pages.ts';
export type { IStoreIdentity } from './store/protocol.ts';
export type { IPruneStep } from './store/pruning.ts';
export { allRecords, field, getRecord, hasTable } from './store/records.ts';
export { hideThreads, IS_VISIBLE, IS_WORKSPACE_VISIBLE, isHidden, unhideThread } from './store/visibility.ts';
export { type ITestimony, readWitness, Witness } from './store/witness.ts';
export { type IStoreWatcher, serveStore } from './store/worker.ts';
export type { IAdmitted, IAdmitting, IPreparedCommand, IWorktreePlan } from './threads/ledger/admission.ts';
export { admitOwn } from './threads/ledger/admit.ts';
export { requireNotHandedOff } from './threads/ledger/admit-files.ts';
export { draftThread, saveNewThread } from './threads/ledger/admit-thread.ts';
export type { IEffect } from './threads/ledger/effects.ts';
export { admitThroughGates, type ILedgerGate, setLedgerGates } from './threads/ledger/gate.ts';
export { denialsOf, GUARD_TABLES } from './threads/ledger/guards.ts';
export { findIds } from './threads/ledger/id-prefixes.ts';
export { KEPT_ITEM_TABLES } from './threads/ledger/kept-items.ts';
export { lastActionPosition, markLost, noteActionsAfter } from './threads/ledger/lost-actions.ts';
export { findThreadByName, toName, withSuffix } from './threads/ledger/names.ts';
export { LEDGER_OPERATIONS } from './threads/ledger/operations.ts';
export { pruneApprovals, pruneKeptItems, pruneResults } from './threads/ledger/pruning.ts';
export {
  countActions,
  findTurnStarter,
  isMergeLatest,
  listHeldUpReceipts,
  listRanInputs,
  stageOfAction,
} from './threads/ledger/receipt-queries.ts';
export {
  changeReceipt,
  findReceipt,
  readBody,
  receiptsAt,
  requireReceipt,
  saveBody,
  withBodies,
} from './threads/ledger/receipts.ts';
export { hasWork, restoreLedger } from './threads/ledger/restart.ts';
export { type ISealedChange, noteToolsChanged, SETUP_TABLES } from './threads/ledger/setup.ts';
export {
  type ISpendingSlice,
  SPENDING_TABLES,
  sliceSpending,
  spendingOf,
  toSpending,
} from './threads/ledger/spending.ts';
export { LEDGER_TABLES } from './threads/ledger/tables.ts';
export {
  allThreads,
  idleThreads,
  listOldCheckpointed,
  listWorkspaces,
  pageOfWorktreeThreads,
  sessionsWithThread,
  threadsWithFiles,
} from './threads/ledger/thread-queries.ts';
export {
  checkVisible,
  findThread,
  findThreadBySession,
  type IPlace,
  type IThreadRecord,
  OPEN_STATES,
  overwriteThread,
  placeOf,
  requireThread,
  saveThread,
  threadsIn,
  withPredecessors,
} from './threads/ledger/threads.ts';

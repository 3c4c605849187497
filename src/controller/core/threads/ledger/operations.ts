import { HqError, type IErrorBody } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IHqRequest, IHqResult } from '../../../contracts/commands.ts';
import type { IPage } from '../../../contracts/primitives.ts';
import type { IActionReceipt, IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import type { IRules } from '../../../contracts/threads/settings.ts';
import type { IManagedThread } from '../../../contracts/threads/threads.ts';
import { type IJournalPage, type IJournalQuery, readEvents } from '../../events/journal.ts';
import { type IPageRequest, readPage } from '../../store/pages.ts';
import { IS_VISIBLE } from '../../store/visibility.ts';
import { findToolCaller } from '../../tools/caller.ts';
import { findRepeat } from './admit.ts';
import { type IApprovalRecord, requireApproval } from './approvals.ts';
import { recordEvidence } from './evidence.ts';
import { admitThroughGates, gated } from './gate.ts';
import { denialsInForce, GUARD_OPERATIONS } from './guards.ts';
import { findIds } from './id-prefixes.ts';
import { hasKeptItems, readKeptItems } from './kept-items.ts';
import { inputOfActiveTurn } from './lifecycle.ts';
import { findThreadByName, suggestName } from './names.ts';
import { requireReceipt, withBodies } from './receipts.ts';
import { listUnresolved } from './reconciliation.ts';
import { beginRun, endRun, hasWork, pauseAllQueues } from './restart.ts';
import { readSetup } from './session-request.ts';
import {
  checkVisible,
  type IThreadRecord,
  OPEN_STATES,
  publicThread,
  requireThread,
  stateConflict,
  threadsIn,
  withPredecessors,
} from './threads.ts';

function readThread(db: IDatabase, threadId: string): IManagedThread {
  return publicThread(db, requireThread(db, threadId));
}

function readThreadByName(db: IDatabase, name: string): IManagedThread {
  const thread = findThreadByName(db, name);
  if (!thread) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no thread named ${name} in this state root.`);
  checkVisible(db, thread.id);
  return publicThread(db, thread);
}

function listThreads(db: IDatabase, page: IPageRequest): IPage<IManagedThread> {
  const { data, nextCursor } = readPage<IThreadRecord>(
    db,
    page,
    'threads',
    `SELECT position, record FROM hq_thread WHERE ${IS_VISIBLE}`,
    [],
  );
  return { data: data.map((thread) => publicThread(db, thread)), nextCursor };
}

function readReceipt(db: IDatabase, actionId: string): IActionReceipt {
  const receipt = requireReceipt(db, actionId);
  checkVisible(db, receipt.threadId);
  return withBodies(db, receipt);
}

function listReceipts(db: IDatabase, request: IHqRequest<'actions'>): IPage<IReceiptSummary> {
  const { id } = requireThread(db, request.threadId);
  return readPage(db, request, 'actions', 'SELECT position, record FROM hq_action WHERE thread_id = ?', [id]);
}

function readApproval(db: IDatabase, approvalId: string): IApprovalRecord {
  const approval = requireApproval(db, approvalId);
  checkVisible(db, approval.threadId);
  return approval;
}

function listApprovals(db: IDatabase, request: IHqRequest<'approvals'>): IPage<IApprovalRecord> {
  const { threadId, state } = request;
  if (threadId) requireThread(db, threadId);
  const select = `SELECT position, record FROM hq_approval WHERE ${threadId ? 'thread_id = ?' : IS_VISIBLE}${state ? ' AND state = ?' : ''}`;
  return readPage(
    db,
    request,
    'approvals',
    select,
    [threadId, state].filter((value) => value !== undefined),
  );
}

function listEvents(db: IDatabase, query: IJournalQuery): IJournalPage {
  if (query.threadId) requireThread(db, query.threadId);
  return readEvents(db, query);
}

function listUncertainReceipts(db: IDatabase, request: IHqRequest<'uncertain-actions'>): IPage<IReceiptSummary> {
  const select = `SELECT position, record FROM hq_action INDEXED BY hq_action_unfinished
    WHERE stage != 'final' AND stage IN ('uncertain', 'unknown') AND ${IS_VISIBLE}`;
  return readPage(db, request, 'uncertain-actions', select, []);
}

function listProviderReceipts(db: IDatabase, request: IHqRequest<'provider-actions'>): IPage<IReceiptSummary> {
  const select =
    "SELECT position, record FROM hq_action WHERE thread_id IS NULL AND json_extract(record, '$.provider') = coalesce(?, json_extract(record, '$.provider'))";
  return readPage(db, request, 'provider-actions', select, [request.provider ?? null]);
}

/**
 * The rule sets that apply to an approval: the thread's rules, the active input's rules if the approval comes from that
 * input's turn, and all denials in force.
 */
function readRules(
  db: IDatabase,
  { threadId, originTurnId }: { threadId: string; originTurnId: string | null },
): IRules[] {
  const thread = requireThread(db, threadId);
  const ofInput = inputOfActiveTurn(db, thread, originTurnId) ? [thread.internal.inputRules] : [];
  // What an input left running is as unattended as the input was.
  const { unmatched } = thread.internal.inputRules;
  return [thread.rules, ...ofInput, { deny: denialsInForce(db, thread), unmatched }];
}

/** The error that explains why a thread has no open session. */
function explainState(db: IDatabase, threadId: string): IErrorBody {
  const thread = requireThread(db, threadId);
  return stateConflict(OPEN_STATES.includes(thread.state) ? { ...thread, state: 'closing' } : thread).toJSON();
}

function hasAgentTools(db: IDatabase, threadId: string): boolean | undefined {
  return requireThread(db, threadId).internal.hasAgentTools;
}

/** The threads whose work a stop would cut short. */
function listBusyThreads(db: IDatabase): IHqResult<'stop'>['threads'] {
  return threadsIn(db, OPEN_STATES)
    .map((thread) => publicThread(db, thread))
    .filter(({ state, hasBackgroundWork }) => state !== 'idle' || hasBackgroundWork)
    .map(({ id, name, state, activeActionId, queuedCount, hasBackgroundWork }) => ({
      id,
      name,
      state,
      activeActionId,
      queuedCount,
      hasBackgroundWork,
    }));
}

/** The names of the open threads that run under a named account. */
function listOpenUnder(db: IDatabase, account: string): string[] {
  return threadsIn(db, [...OPEN_STATES, 'closing']).flatMap((each) => (each.account === account ? [each.name] : []));
}

/** All that the core runs in the store worker. */
export const LEDGER_OPERATIONS = {
  admit: gated(admitThroughGates),
  recordEvidence: gated(recordEvidence),
  pauseAllQueues: gated(pauseAllQueues),
  endRun: gated(endRun),
  findToolCaller,
  beginRun,
  hasWork,
  listBusyThreads,
  listOpenUnder,
  findRepeat,
  listProviderReceipts,
  listUncertainReceipts,
  listUnresolved,
  readRules,
  ...GUARD_OPERATIONS,
  readKeptItems,
  hasKeptItems,
  explainState,
  hasAgentTools,
  readSetup,
  readThread,
  readThreadByName,
  withPredecessors,
  listThreads,
  findIds,
  suggestName,
  readReceipt,
  listReceipts,
  readApproval,
  listApprovals,
  listEvents,
};

export type ILedgerOperations = typeof LEDGER_OPERATIONS;

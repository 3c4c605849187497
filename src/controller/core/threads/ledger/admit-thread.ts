import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { conflict, HqError, invalidRequest } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IActionCommandOf } from '../../../contracts/threads/actions.ts';
import type { ISessionSettings, ISettingName, ISettingsChange } from '../../../contracts/threads/settings.ts';
import { appendEvent } from '../../events/journal.ts';
import { isHidden } from '../../store/visibility.ts';
import type { IAdmission, IAdmitters, IPreparedCommand } from './admission.ts';
import { requireUnremoved, toWorktree } from './admit-files.ts';
import type { IEffect } from './effects.ts';
import { releaseHolds, requireNoHold, requireSettledAccount } from './holds.ts';
import { endSession } from './lifecycle.ts';
import { findThreadByName, freeName, isNameTaken, suggestName, toName, withSuffix } from './names.ts';
import { requireReceipt } from './receipts.ts';
import { makeRoom } from './room.ts';
import { requestFor } from './session-request.ts';
import { changeSetup, readStoredSetup } from './setup.ts';
import {
  checkVisible,
  type IThreadRecord,
  OPEN_STATES,
  placeOf,
  requireState,
  requireThread,
  saveThread,
} from './threads.ts';

export function open(db: IDatabase, thread: IThreadRecord, actionId: string, change: ISettingsChange = {}): IAdmission {
  const chosen = Object.entries(change).filter(([, value]) => value !== undefined);
  const merged = Object.entries({ ...thread.settings, ...Object.fromEntries(chosen) });
  const settings: ISessionSettings = Object.fromEntries(merged.filter(([, value]) => value !== null));
  const { id: threadId, provider, internal } = thread;
  requireUnremoved(db, thread);
  requireSettledAccount(db, provider);
  const request = { ...requestFor(db, thread), settings };
  const effects: IEffect[] = [
    ...makeRoom(db),
    {
      kind: 'open',
      threadId,
      actionId,
      provider,
      request,
      place: placeOf(thread),
      account: internal.account,
      accountName: thread.account,
      hidesHistory: internal.hidesHistory ?? false,
      sourceId: thread.forkedFromThreadId,
    },
  ];
  thread.state = 'starting';
  return { thread, delivery: 'submitted', effects };
}

/**
 * Answers `ifExists: 'reuse'` with an existing thread. It refuses one that differs from the request, so that no setting
 * or rule is dropped in silence. The request's setup is applied, as by `thread-update`.
 */
function reuse(db: IDatabase, thread: IThreadRecord, command: IPreparedCommand<'thread-create'>): IAdmission {
  const { provider, workspaceRoot, settings = {}, rules, worktree, worktreePlan, checkpoints } = command;
  checkVisible(db, thread.id);
  if (thread.provider !== provider || thread.workspaceRoot !== workspaceRoot) {
    throw conflict(
      `Thread ${thread.name} exists, on ${thread.provider} in ${thread.workspaceRoot}. Use those, or choose another name.`,
    );
  }
  if ((command.account ?? thread.account) !== thread.account)
    throw conflict(
      `Thread ${thread.name} exists, under the account ${thread.account ?? 'default'}. Use that, or choose another name.`,
    );
  const { hasCheckpoints, worktree: own } = placeOf(thread);
  if (Boolean(worktree ?? own) !== Boolean(own) || (checkpoints ?? hasCheckpoints) !== hasCheckpoints)
    throw conflict(
      `Thread ${thread.name} exists, with another choice of worktree or checkpoints. Choose another name.`,
    );
  const { base, branch } = typeof worktree === 'object' ? worktree : {};
  if (own && base !== undefined && worktreePlan?.baseCommit !== own.baseCommit)
    throw conflict(
      `Thread ${thread.name} exists, and its worktree began at ${own.baseCommit.slice(0, 12)}, which is not ${base}. Leave the base out to go on there, or remove the worktree to start afresh.`,
    );
  if (own && branch !== undefined && branch !== own.branch)
    throw conflict(`Thread ${thread.name} exists, on the branch ${own.branch}. Use that, or choose another name.`);
  const differing = Object.entries(settings).find(
    ([name, value]) => !isDeepStrictEqual(thread.settings[name as ISettingName], value),
  );
  if (differing)
    throw conflict(
      `Thread ${thread.name} exists with another ${differing[0]}. Close it and resume it with the new one, or choose another name.`,
    );
  if (command.hidesHistory && !thread.internal.hidesHistory)
    throw conflict(`Thread ${thread.name} exists without hidesHistory. Choose another name.`);
  const lacksRule = (['allow', 'deny'] as const).some((list) =>
    rules?.[list]?.some((rule) => !thread.rules[list]?.includes(rule)),
  );
  if (lacksRule)
    throw conflict(`Thread ${thread.name} exists without those rules. Use thread-rules-set, or choose another name.`);
  changeSetup(db, thread, command);
  return { thread, delivery: 'acknowledged' };
}

interface IThreadOrigin {
  source?: IThreadRecord;
  adopted?: { nativeId: string; title: string | undefined };
}

/** The record of a thread that has not opened yet. Nothing is saved. */
export function draftThread(
  db: IDatabase,
  command: Omit<IPreparedCommand<'thread-create'>, 'kind'>,
  { source, adopted }: IThreadOrigin = {},
): IThreadRecord {
  const {
    provider,
    workspaceRoot,
    name,
    settings = {},
    rules = {},
    closeWhenIdle = false,
    isEvictable = false,
    worktreePlan,
    checkpoints = worktreePlan !== undefined,
  } = command;
  const id = randomUUID();
  const now = Date.now();
  const ownName = freeName(db, name ?? withSuffix(provider, id.slice(0, 6)));
  return {
    id,
    name: ownName,
    provider,
    account: command.account,
    nativeId: adopted?.nativeId ?? null,
    workspaceRoot,
    worktree: worktreePlan ? toWorktree(worktreePlan, id, ownName) : null,
    hasCheckpoints: checkpoints,
    state: 'starting',
    activeActionId: null,
    activeTurnId: null,
    lastTurnId: source?.lastTurnId ?? null,
    failure: null,
    nativeLineage: null,
    forkedFromThreadId: source?.id ?? null,
    settings,
    rules,
    isArchived: false,
    hasBackgroundWork: false,
    closeWhenIdle,
    isEvictable,
    createdAt: now,
    updatedAt: now,
    pendingName: null,
    heldBy: null,
    internal: {
      hasHistory: source?.internal.hasHistory ?? adopted !== undefined,
      hasRunSinceOpen: false,
      isInterrupting: false,
      inputRules: {},
      forkOf: source?.nativeId ?? null,
      nativeTitle: adopted?.title,
      outlivesRuntime: false,
      account: source?.internal.account,
      hasAgentTools: source?.internal.hasAgentTools,
      hidesHistory: command.hidesHistory ?? source?.internal.hidesHistory,
      isBriefDue: source?.worktree ? true : undefined,
      reportedState: null,
    },
  };
}

export function saveNewThread(db: IDatabase, thread: IThreadRecord, isAdopted: boolean): void {
  const { id: threadId, name, provider, forkedFromThreadId } = thread;
  saveThread(db, thread, 'created');
  appendEvent(db, {
    type: 'thread-created',
    threadId,
    name,
    provider,
    forkedFromThreadId,
    ...(isAdopted && { isAdopted }),
  });
}

function newThread(
  db: IDatabase,
  command: Omit<IPreparedCommand<'thread-create'>, 'kind'>,
  actionId: string,
  origin: IThreadOrigin = {},
): IAdmission {
  const thread = draftThread(db, command, origin);
  changeSetup(db, thread, command);
  const admission = open(db, thread, actionId);
  saveNewThread(db, thread, origin.adopted !== undefined);
  return admission;
}

/** Frees a name for a new thread, by renaming the thread that has it if that thread's worktree was removed. */
function releaseName(db: IDatabase, name: string): void {
  const ended = findThreadByName(db, name);
  if (!ended?.worktree?.isRemoved || ended.handedOffToThreadId || isHidden(db, ended.id)) return;
  applyName(db, ended, freeName(db, withSuffix(name, 'removed')));
  saveThread(db, ended, 'thread-rename');
}

function admitCreate(db: IDatabase, command: IPreparedCommand<'thread-create'>, actionId: string): IAdmission {
  const { name, ifExists } = command;
  if (name !== undefined) releaseName(db, name);
  if (ifExists === 'reuse') {
    if (name === undefined) throw invalidRequest('ifExists "reuse" needs a name.');
    const existing = findThreadByName(db, name);
    if (existing) return reuse(db, existing, command);
    if (isNameTaken(db, name)) throw conflict(`Another thread is being renamed to ${name}. Try again.`);
  }
  return newThread(db, command, actionId);
}

function admitAdopt(db: IDatabase, command: IPreparedCommand<'thread-adopt'>, actionId: string): IAdmission {
  const { provider, account, nativeId, workspaceRoot, isEvictable, title, preview } = command;
  const owner = db.get<{ name: string }>(
    'SELECT name FROM hq_thread WHERE provider = ? AND native_id = ?',
    provider,
    nativeId,
  );
  if (owner) throw conflict(`Session ${nativeId} is already thread ${owner.name}. Use that.`);
  const name =
    command.name ?? suggestName(db, toName(title ?? preview ?? '') || `${provider.slice(0, 16)} ${nativeId.slice(-6)}`);
  const adopted = { nativeId, title: (command.name === undefined && title) || undefined };
  return newThread(db, { provider, account, workspaceRoot, name, isEvictable }, actionId, { adopted });
}

/**
 * Accepts a fork. The copy gets the source thread's settings, setup and denials, and none of its allowances. The source is
 * locked, so that no turn starts while it is copied.
 */
function admitFork(
  db: IDatabase,
  { threadId, name, isEvictable, worktreePlan }: IPreparedCommand<'thread-fork'>,
  actionId: string,
): IAdmission {
  const source = requireThread(db, threadId);
  requireState(source, source.isArchived ? [] : ['idle', 'closing', 'closed']);
  requireNoHold(source);
  if (!source.nativeId) throw conflict(`Thread ${source.name} has no session to copy.`);
  requireUnremoved(db, source);
  saveThread(db, { ...source, heldBy: actionId }, 'thread-fork');
  const { provider, account, workspaceRoot, settings, hasCheckpoints: checkpoints, metadata } = source;
  const rules = source.rules.deny && { deny: source.rules.deny };
  return newThread(
    db,
    {
      provider,
      account,
      workspaceRoot,
      settings,
      rules,
      checkpoints,
      worktreePlan,
      isEvictable,
      metadata,
      ...readStoredSetup(db, source.id),
      name: name ?? withSuffix(source.name, 'fork'),
    },
    actionId,
    { source },
  );
}

/**
 * Locks a fork's source thread for a second attempt at copying it. It throws if the source's conversation has changed
 * since the fork was asked for.
 */
function holdForkSource(db: IDatabase, fork: IThreadRecord, actionId: string): void {
  const source = requireThread(db, fork.forkedFromThreadId ?? '');
  if (source.lastTurnId !== fork.lastTurnId || source.activeActionId || source.activeTurnId || source.heldBy) {
    throw conflict(`Thread ${source.name} has moved on since ${fork.name} was to be copied from it. Make a new fork.`);
  }
  saveThread(db, { ...source, heldBy: actionId }, 'thread-fork');
}

function admitReopen(
  db: IDatabase,
  command: IActionCommandOf<'thread-resume' | 'thread-recover'>,
  actionId: string,
): IAdmission {
  const thread = requireThread(db, command.threadId);
  requireState(
    thread,
    thread.isArchived ? [] : command.kind === 'thread-recover' ? ['closed', 'uncertain'] : ['closed'],
  );
  let released: IEffect[] = [];
  if (thread.state === 'uncertain') {
    if (thread.heldBy) released = releaseHolds(db, thread.heldBy, thread);
    endSession(
      db,
      thread,
      false,
      new HqError('JG_AGENT_HQ_PROVIDER_FAILED', 'The thread was recovered before this was confirmed.').toJSON(),
    );
  }
  // A thread that is locked by a fork may still be opened, since the lock goes on keeping turns from starting.
  if (thread.heldBy && requireReceipt(db, thread.heldBy).commandKind !== 'thread-fork') requireNoHold(thread);
  if (thread.internal.forkOf) holdForkSource(db, thread, actionId);
  thread.isEvictable = command.isEvictable ?? false;
  const admission = open(db, thread, actionId, command.settings);
  return { ...admission, effects: [...released, ...(admission.effects ?? [])] };
}

function admitClose(db: IDatabase, { threadId }: IActionCommandOf<'thread-close'>): IAdmission {
  const thread = requireThread(db, threadId);
  if (thread.state === 'closed' || thread.state === 'failed') return { thread, delivery: 'acknowledged' };
  if (thread.state === 'closing') return { thread, delivery: 'submitted' };
  // Background work can ask for approval outside any turn, and closing is then the only way to stop it.
  if (thread.state !== 'waiting' || thread.activeActionId || thread.activeTurnId) requireState(thread, ['idle']);
  if (thread.heldBy && requireReceipt(db, thread.heldBy).delivery !== 'uncertain') requireNoHold(thread);
  thread.state = 'closing';
  return { thread, delivery: 'submitted', effects: [{ kind: 'close', threadId }] };
}

export function applyName(db: IDatabase, thread: IThreadRecord, name: string): void {
  thread.name = name;
  thread.pendingName = null;
  thread.internal.nativeTitle = undefined;
  appendEvent(db, { type: 'thread-renamed', threadId: thread.id, name });
}

function admitRename(db: IDatabase, command: IActionCommandOf<'thread-rename'>, actionId: string): IAdmission {
  const { threadId, name } = command;
  const thread = requireThread(db, threadId);
  requireState(thread, ['idle', 'running', 'waiting', 'closing', 'closed']);
  if (thread.pendingName) throw conflict(`Thread ${thread.name} is already being renamed. Wait for that receipt.`);
  if (name === thread.name) return { thread, delivery: 'acknowledged' };
  if (isNameTaken(db, name)) throw conflict(`The name ${name} is taken. Choose another.`);
  if (!OPEN_STATES.includes(thread.state)) {
    // The provider needs no call now, since it is given the name whenever the thread opens.
    applyName(db, thread, name);
    return { thread, delivery: 'acknowledged' };
  }
  thread.pendingName = name;
  return { thread, delivery: 'submitted', effects: [{ kind: 'session-call', threadId, actionId, command }] };
}

function admitUpdate(db: IDatabase, command: IPreparedCommand<'thread-update'>): IAdmission {
  const thread = requireThread(db, command.threadId);
  changeSetup(db, thread, command);
  return { thread, delivery: 'acknowledged' };
}

export const THREAD_ADMITTERS = {
  'thread-create': admitCreate,
  'thread-adopt': admitAdopt,
  'thread-rename': admitRename,
  'thread-update': admitUpdate,
  'thread-close': admitClose,
  'thread-resume': admitReopen,
  'thread-recover': admitReopen,
  'thread-fork': admitFork,
} satisfies Partial<IAdmitters>;

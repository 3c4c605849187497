import { randomUUID } from 'node:crypto';
import type { IActionCommandOf } from '../../contracts/actions.ts';
import { conflict, HqError, invalidRequest } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { appendEvent } from '../../events/journal.ts';
import type { IDatabase } from '../../platform/sqlite.ts';
import type { IAdmission } from './admission.ts';
import type { IEffect } from './effects.ts';
import { endSession } from './lifecycle.ts';
import { findThreadByName, freeName, isNameTaken, withSuffix } from './names.ts';
import {
  checkVisible,
  type IThreadRecord,
  OPEN_STATES,
  requireState,
  requireThread,
  saveThread,
  threadsIn,
} from './threads.ts';

/** At the cap, closes the evictable thread that has been idle longest. */
function makeRoom(db: IDatabase): IEffect[] {
  const open = threadsIn(db, OPEN_STATES);
  if (open.length < LIMITS.openThreads) return [];
  const [victim] = open
    .filter(
      ({ state, isEvictable, hasBackgroundWork, pendingName }) =>
        state === 'idle' && isEvictable && !hasBackgroundWork && !pendingName,
    )
    .sort((a, b) => a.updatedAt - b.updatedAt);
  if (!victim) {
    throw conflict(
      `${LIMITS.openThreads} threads are open, which is the limit, and none can be closed for you. Close one, or wait for a turn to end.`,
    );
  }
  saveThread(db, { ...victim, state: 'closing' }, 'evicted');
  return [{ kind: 'close', threadId: victim.id }];
}

function open(db: IDatabase, thread: IThreadRecord, actionId: string): IAdmission {
  const { id: threadId, provider, nativeId, name, workspaceRoot, internal } = thread;
  const request = { nativeId, name, workspaceRoot, hasHistory: internal.hasHistory };
  const effects: IEffect[] = [...makeRoom(db), { kind: 'open', threadId, actionId, provider, request }];
  thread.state = 'starting';
  return { thread, delivery: 'submitted', effects };
}

function reuse(
  db: IDatabase,
  thread: IThreadRecord,
  { provider, workspaceRoot }: IActionCommandOf<'thread-create'>,
): IAdmission {
  checkVisible(db, thread.id);
  if (thread.provider !== provider || thread.workspaceRoot !== workspaceRoot) {
    throw conflict(
      `Thread ${thread.name} exists, on ${thread.provider} in ${thread.workspaceRoot}. Use those, or choose another name.`,
    );
  }
  return { thread, delivery: 'acknowledged' };
}

export function admitCreate(db: IDatabase, command: IActionCommandOf<'thread-create'>, actionId: string): IAdmission {
  const { provider, workspaceRoot, name, ifExists, closeWhenIdle = false, isEvictable = false } = command;
  if (ifExists === 'reuse') {
    if (name === undefined) throw invalidRequest('ifExists "reuse" needs a name.');
    const existing = findThreadByName(db, name);
    if (existing) return reuse(db, existing, command);
    if (isNameTaken(db, name)) throw conflict(`Another thread is being renamed to ${name}. Try again.`);
  }
  const id = randomUUID();
  const now = Date.now();
  const thread: IThreadRecord = {
    id,
    name: freeName(db, name ?? withSuffix(provider, id.slice(0, 6))),
    provider,
    nativeId: null,
    workspaceRoot,
    state: 'starting',
    activeActionId: null,
    activeTurnId: null,
    lastTurnId: null,
    failure: null,
    hasBackgroundWork: false,
    closeWhenIdle,
    isEvictable,
    createdAt: now,
    updatedAt: now,
    pendingName: null,
    internal: {
      hasHistory: false,
      hasRunSinceOpen: false,
      isInterrupting: false,
      outlivesRuntime: false,
      reportedState: null,
    },
  };
  const admission = open(db, thread, actionId);
  saveThread(db, thread, command.kind);
  appendEvent(db, { type: 'thread-created', threadId: id, name: thread.name, provider });
  return admission;
}

export function admitReopen(
  db: IDatabase,
  command: IActionCommandOf<'thread-resume' | 'thread-recover'>,
  actionId: string,
): IAdmission {
  const thread = requireThread(db, command.threadId);
  requireState(thread, command.kind === 'thread-recover' ? ['closed', 'uncertain'] : ['closed']);
  if (thread.state === 'uncertain') {
    endSession(
      db,
      thread,
      false,
      new HqError('JG_AGENT_HQ_PROVIDER_FAILED', 'The thread was recovered before this was confirmed.').toJSON(),
    );
  }
  thread.isEvictable = command.isEvictable ?? false;
  return open(db, thread, actionId);
}

export function admitClose(db: IDatabase, { threadId }: IActionCommandOf<'thread-close'>): IAdmission {
  const thread = requireThread(db, threadId);
  if (thread.state === 'closed' || thread.state === 'failed') return { thread, delivery: 'acknowledged' };
  if (thread.state === 'closing') return { thread, delivery: 'submitted' };
  // Background work can ask for approval outside any turn, and closing is then the only way to stop it.
  if (thread.state !== 'waiting' || thread.activeActionId || thread.activeTurnId) requireState(thread, ['idle']);
  thread.state = 'closing';
  return { thread, delivery: 'submitted', effects: [{ kind: 'close', threadId }] };
}

export function applyName(db: IDatabase, thread: IThreadRecord, name: string): void {
  thread.name = name;
  thread.pendingName = null;
  appendEvent(db, { type: 'thread-renamed', threadId: thread.id, name });
}

export function admitRename(
  db: IDatabase,
  { threadId, name }: IActionCommandOf<'thread-rename'>,
  actionId: string,
): IAdmission {
  const thread = requireThread(db, threadId);
  requireState(thread, ['idle', 'running', 'waiting', 'closing', 'closed']);
  if (thread.pendingName) throw conflict(`Thread ${thread.name} is already being renamed. Wait for that receipt.`);
  if (name === thread.name) return { thread, delivery: 'acknowledged' };
  if (isNameTaken(db, name)) throw conflict(`The name ${name} is taken. Choose another.`);
  if (!OPEN_STATES.includes(thread.state)) {
    // The provider is given the name whenever a thread opens.
    applyName(db, thread, name);
    return { thread, delivery: 'acknowledged' };
  }
  thread.pendingName = name;
  return { thread, delivery: 'submitted', effects: [{ kind: 'rename', threadId, actionId, name }] };
}

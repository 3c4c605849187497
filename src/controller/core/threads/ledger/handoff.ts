// A handoff moves a thread's name, worktree and checkpoints to a new thread in one commit, so exactly one thread has the
// work at any moment. If the new thread's agent cannot start, they move back in one commit too.

import { conflict } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IAdmission, IPreparedCommand } from './admission.ts';
import { requireUnremoved } from './admit-files.ts';
import { applyName, draftThread, open, saveNewThread } from './admit-thread.ts';
import { requireNoHold } from './holds.ts';
import { freeName, withSuffix } from './names.ts';
import { countQueue } from './receipts.ts';
import { changeSetup, readStoredSetup } from './setup.ts';
import { type IThreadRecord, overwriteThread, placeOf, requireState, requireThread, saveThread } from './threads.ts';

const SUFFIX_CHARACTERS = 12;

function requireAtRest(db: IDatabase, source: IThreadRecord): void {
  const { id, name, hasBackgroundWork, internal } = source;
  requireUnremoved(db, source);
  requireState(source, ['idle', 'closed']);
  requireNoHold(source);
  if (hasBackgroundWork) throw conflict(`Thread ${name} has work in the background. Wait for it, or close it.`);
  if (countQueue(db, id).queuedCount > 0)
    throw conflict(`Thread ${name} has queued inputs. Run them with queue-resume, or withdraw them with queue-cancel.`);
  if (internal.isKeptOpen) throw conflict(`Thread ${name} has work in a task. Finish or cancel that first.`);
}

/** Accepts a handoff. The new thread keeps the rules and the setup, which mean the same on every provider, and no setting. */
export function admitHandoff(db: IDatabase, command: IPreparedCommand<'thread-handoff'>, actionId: string): IAdmission {
  const { threadId, provider, account, settings, isEvictable } = command;
  const source = requireThread(db, threadId);
  requireAtRest(db, source);
  const { name, workspaceRoot, worktree, hasCheckpoints: checkpoints, checkpointsId } = placeOf(source);
  const { rules, closeWhenIdle, metadata, internal } = source;
  const wasOpen = source.state === 'idle';
  applyName(db, source, freeName(db, withSuffix(name, source.provider.slice(0, SUFFIX_CHARACTERS).replace(/-+$/, ''))));
  // The old thread keeps the worktree's path, since its CLI has filed the conversation under that.
  source.worktree = worktree && { ...worktree, isRemoved: true };
  source.hasCheckpoints = false;
  if (wasOpen) source.state = 'closing';
  saveThread(db, source, 'thread-handoff');

  const { hidesHistory } = internal;
  const fields = {
    provider,
    account,
    workspaceRoot,
    name,
    settings,
    rules,
    checkpoints,
    closeWhenIdle,
    isEvictable,
    hidesHistory,
  };
  const thread = { ...draftThread(db, fields), worktree, handedOffFromThreadId: threadId };
  Object.assign(thread.internal, { checkpointsId, isBriefDue: true });
  changeSetup(db, thread, { ...readStoredSetup(db, threadId), metadata });
  changeSetup(db, thread, command);
  overwriteThread(db, { ...source, handedOffToThreadId: thread.id });
  const { effects = [], ...admission } = open(db, thread, actionId);
  saveNewThread(db, thread, false);
  return { ...admission, effects: wasOpen ? [{ kind: 'close', threadId }, ...effects] : effects };
}

/** Gives the work back to the thread that had it, once the new thread has failed to start. */
export function undoHandoff(db: IDatabase, failed: IThreadRecord): void {
  const { name, worktree, hasCheckpoints } = placeOf(failed);
  const source = requireThread(db, failed.handedOffFromThreadId ?? '');
  Object.assign(failed, { worktree: null, hasCheckpoints: false });
  saveThread(db, failed, 'open-failed');
  applyName(db, source, name);
  saveThread(db, { ...source, worktree, hasCheckpoints, handedOffToThreadId: undefined }, 'thread-handoff');
}

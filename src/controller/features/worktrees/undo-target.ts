// Chooses the turn that an undo is about, and reads what that turn changed.

import { refusal } from '../../contracts/worktrees/files-changes.ts';
import type { ICheckpoint } from './checkpoints.ts';
import { type IChange, listChanges } from './diff.ts';
import { nameSome } from './git.ts';
import type { IIndexedCheckout } from './snapshot.ts';
import { changedLargeFiles, withoutUnrecorded } from './unrecorded.ts';

export interface IThreadHistory {
  /** The thread's checkpoints, oldest first. */
  checkpoints: ICheckpoint[];
  /** The thread's inputs that ran, newest first. */
  inputIds: string[];
}

interface ITurnChanges {
  /** The changes that can be put back. */
  recorded: IChange[];
  /** The paths that are known to have changed, and whose earlier content no checkpoint has. */
  unrecorded: string[];
}

export interface IUndoTarget extends ITurnChanges {
  checkpoint: ICheckpoint;
  /** Names the turn for a person. */
  subject: string;
  /** The action IDs of later turns that were passed over, although their commands may have changed unrecorded files. */
  skipped: string[];
}

export function missingCheckpoint(actionId: string, checkpoint: ICheckpoint | undefined): string {
  const cause =
    checkpoint?.failure ??
    (checkpoint ? 'Its end was not recorded.' : 'It has not run, or its checkpoint was pruned or lost.');
  return `Action ${actionId} has no checkpoint. ${cause}`;
}

async function changesOf({ git, store }: IIndexedCheckout, checkpoint: ICheckpoint): Promise<ITurnChanges> {
  const { before, after, pathspecs, unrecordedChanges = [] } = checkpoint;
  const differs = before && after && before.tree !== after.tree;
  const all = differs ? await listChanges(store, before.tree, after.tree, pathspecs) : [];
  const recorded = new Set(withoutUnrecorded(git, all, before?.unrecorded ?? []));
  const leftOut = all.filter((change) => !recorded.has(change)).map(({ path }) => path);
  return {
    recorded: [...recorded],
    unrecorded: [...new Set([...changedLargeFiles(checkpoint), ...unrecordedChanges, ...leftOut])],
  };
}

/** Sorts inputs by when they ran, newest first. A paused input runs after later ones, which the checkpoints' order shows. */
function inOrderRun(inputIds: string[], byAction: Map<string, ICheckpoint>): string[] {
  const recorded = inputIds.flatMap((id) => byAction.get(id) ?? []).sort((one, other) => one.number - other.number);
  return inputIds.map((id) => (byAction.has(id) && recorded.pop()?.actionId) || id);
}

/**
 * Gives the named turn, or else the latest that changed a file and has not been undone. Throws a refusal rather than
 * pass over a turn that has no checkpoint, or that is known to have changed only unrecorded files.
 */
export async function chooseTarget(
  indexed: IIndexedCheckout,
  { checkpoints, inputIds }: IThreadHistory,
  namedId: string | undefined,
): Promise<IUndoTarget> {
  const byAction = new Map(checkpoints.map((each) => [each.actionId, each]));
  const turns = inOrderRun(inputIds, byAction);
  const skipped: string[] = [];
  for (const actionId of namedId === undefined ? turns : [namedId]) {
    const checkpoint = byAction.get(actionId);
    const at = turns.indexOf(actionId);
    const earlier = namedId === undefined ? turns[at + 1] : undefined;
    const advice = earlier ? ` To undo an earlier turn all the same, name it. The one before is ${earlier}.` : '';
    if (!checkpoint?.before || !checkpoint.after)
      throw refusal(`Nothing was undone. ${missingCheckpoint(actionId, checkpoint)}${advice}`);
    if (namedId === undefined && checkpoint.isUndone) continue;

    const subject =
      at === -1 ? `action ${actionId}` : `turn ${turns.length - at} of ${turns.length} (action ${actionId})`;
    const { recorded, unrecorded } = await changesOf(indexed, checkpoint);
    if (recorded.length === 0 && unrecorded.length > 0)
      throw refusal(
        `Nothing was undone, since ${subject} changed only files that checkpoints do not record: ${nameSome(unrecorded)}.${advice}`,
      );
    if (namedId !== undefined || recorded.length > 0) return { checkpoint, subject, skipped, recorded, unrecorded };
    if (checkpoint.hasRunCommands !== false) skipped.push(actionId);
  }
  throw refusal('No turn is left that changed a recorded file.');
}

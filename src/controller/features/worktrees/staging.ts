// Records what a turn staged in the checkout's own index, so that an undo can take it back. Otherwise the person's next
// commit would bring the undone change with it.

import { commitOf, type ICheckout } from './checkout.ts';
import type { ICheckpoint, IStagedEntries } from './checkpoints.ts';
import { ABSENT, type IChange, listStaged, newEntryOf, oldEntryOf } from './diff.ts';
import { toInput, toLines } from './paths.ts';

/** The entry that one path has in the index and the entry that an undo gives it, as `--index-info` lines. */
export interface IIndexEdit {
  present: string;
  wanted: string;
}

function byPath(entries: IStagedEntries): Map<string, string> {
  return new Map(entries.map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry]));
}

function isConflict({ letter }: IChange): boolean {
  return letter === 'U';
}

export async function readStagedEntries({ git, pathspecs }: ICheckout, head: string | null): Promise<IStagedEntries> {
  const staged = await listStaged(git, head, pathspecs);
  return staged.filter((change) => !isConflict(change)).map(newEntryOf);
}

/** The entries whose objects the repository still has. `git gc` drops a staged version some time after it is replaced. */
async function withObjects({ git }: ICheckout, entries: IStagedEntries): Promise<IStagedEntries> {
  if (entries.length === 0) return [];
  const objects = entries.map((entry) => entry.split(/[ \t]/)[1] ?? '');
  const found = await git.lines(['cat-file', '--batch-check=%(objectname)'], toLines(objects));
  return entries.filter((entry, at) => entry.startsWith(ABSENT) || !found[at]?.endsWith(' missing'));
}

/** Plans to restore each entry at `paths` that the turn changed. One that was staged or committed since stays as it is. */
export async function planIndexEdits(
  checkout: ICheckout,
  { head, stagedBefore, stagedAfter }: ICheckpoint,
  paths: string[],
): Promise<IIndexEdit[]> {
  if (!stagedBefore || !stagedAfter) return [];
  const before = byPath(stagedBefore);
  const after = byPath(stagedAfter);
  const changed = paths.filter((path) => before.get(path) !== after.get(path));
  if (changed.length === 0) return [];

  const { git, pathspecs } = checkout;
  const tip = await commitOf(git, 'HEAD');
  const staged = new Map((await listStaged(git, tip, pathspecs)).map((change) => [change.path, change]));
  const restorable = byPath(
    await withObjects(
      checkout,
      changed.flatMap((path) => before.get(path) ?? []),
    ),
  );
  const tracked = byPath(await git.fields(['ls-files', '--stage', '-z', '--', ...pathspecs]));
  return changed.flatMap((path): IIndexEdit[] => {
    const now = staged.get(path);
    const earlier = restorable.get(path);
    if (now) {
      const isTurnsEntry = !isConflict(now) && newEntryOf(now) === after.get(path);
      return isTurnsEntry ? [{ present: newEntryOf(now), wanted: earlier ?? oldEntryOf(now) }] : [];
    }
    // Nothing is staged at this path now. If something was before the turn, and no commit explains the difference, the
    // turn unstaged the person's version, so restore it.
    if (!earlier || after.has(path) || tip !== head) return [];
    return [{ present: tracked.get(path) ?? earlier.replace(/^\d+/, ABSENT), wanted: earlier }];
  });
}

export async function writeIndexEntries({ git }: ICheckout, entries: string[]): Promise<void> {
  if (entries.length > 0) await git.run(['update-index', '-z', '--index-info'], toInput(entries));
}

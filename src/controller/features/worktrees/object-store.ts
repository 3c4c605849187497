// Bare repositories of our own. Checkpoints and previews are written there, so the person's repository never has them.

import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../../../shared/node/files.ts';
import type { Git } from './git.ts';
import { toLines } from './paths.ts';

/**
 * Returns a Git for the bare repository at `path`, creating it if needed. `lender` becomes its alternate object
 * directory.
 */
export function openStore(git: Git, path: string, objectFormat: string, lender?: string): Git {
  if (!existsSync(path)) {
    // This is all that `git init --bare` must write, and the rename keeps a crash from leaving half of it.
    const draft = `${path}.tmp`;
    for (const folder of ['objects/pack', 'objects/info', 'refs'])
      mkdirSync(join(draft, folder), { recursive: true, mode: 0o700 });
    const format = objectFormat === 'sha1' ? '0\n' : `1\n[extensions]\nobjectformat = ${objectFormat}\n`;
    writeFileSync(join(draft, 'config'), `[core]\nbare = true\nrepositoryformatversion = ${format}`);
    writeFileSync(join(draft, 'HEAD'), 'ref: refs/heads/none\n');
    if (lender) writeFileSync(join(draft, 'objects/info/alternates'), `${lender}\n`);
    renameSync(draft, path);
  }
  return git.at(path).with({ GIT_DIR: path });
}

/** Returns a Git that keeps the settings, filters and refs of `git`, but reads and writes the objects of `store`. */
export function writingTo(git: Git, store: Git): Git {
  return git.with({ GIT_OBJECT_DIRECTORY: join(store.directory, 'objects') });
}

/** Copies the objects that `lines` names into the repository at `gitDirectory`, as one pack. Gives that pack's hash. */
export function copyObjects(
  from: Git,
  gitDirectory: string,
  lines: readonly string[],
  ...options: string[]
): Promise<string> {
  // Stream the pack. Otherwise Git writes it among the objects of `from` first, which may be on another disk and is not
  // ours.
  return from
    .transfer(
      ['pack-objects', '--quiet', '--stdout', '--delta-base-offset', '--window=0', ...options],
      toLines(lines),
      from.at(gitDirectory).with({ GIT_DIR: gitDirectory }),
      ['index-pack', '--stdin'],
    )
    .then((printed) => printed.replace(/^\w+\s+/, ''));
}

/** Deletes the temporary files of an interrupted Git. No Git may be writing to the store. */
export function sweepStore(path: string): void {
  const objects = join(path, 'objects');
  for (const folder of ['', ...(unlessMissing(() => readdirSync(objects)) ?? [])])
    for (const name of unlessMissing(() => readdirSync(join(objects, folder))) ?? [])
      if (/^\.?tmp[_-]/.test(name)) rmSync(join(objects, folder, name), { recursive: true, force: true });
}

/** Replaces all of a store's objects with one pack of those that the trees need. No Git may be writing to the store. */
export async function compactStore(store: Git, trees: readonly string[]): Promise<void> {
  const objects = join(store.directory, 'objects');
  const found = await store.lines(['cat-file', '--batch-check=%(objectname)'], toLines(trees));
  const present = found.filter((line) => !line.endsWith(' missing'));
  const hash = await store.text(
    ['pack-objects', '--quiet', '--revs', '--delta-base-offset', '--window=0', join(objects, 'pack/pack')],
    toLines(present),
  );
  for (const name of readdirSync(join(objects, 'pack'))) if (!name.includes(hash)) rmSync(join(objects, 'pack', name));
  for (const name of readdirSync(objects))
    if (/^[\da-f]{2}$/.test(name)) rmSync(join(objects, name), { recursive: true });
}

// What the model sees of a repository, read with Git and the file system alone.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { filesOf, git, shell, write } from '../../support/git.ts';

export const blobOf = (content) => createHash('sha1').update(`blob ${content.length}\0${content}`).digest('hex');

const filesIn = (folder) => (folder && existsSync(folder) ? filesOf(folder) : {});

/** `worktree` may be undefined. Equal observations mean that nobody would notice a difference. */
export function observe(root, worktree) {
  const staged =
    worktree && existsSync(worktree) ? `git -C ${worktree} ls-files -s; git -C ${worktree} rev-parse HEAD` : '';
  const script = `git rev-parse main; echo @; git for-each-ref; git ls-files -s; ${staged}\necho @; git rev-list --objects --branches`;
  const [main, records, objects] = shell(root, script).split('\n@\n');
  return { main, records, objects, checkout: filesIn(root), worktree: filesIn(worktree) };
}

/** The files that a person would expect after reading this patch. */
export function patched(scratch, files, shown) {
  rmSync(scratch, { recursive: true, force: true });
  write(scratch, { ...files, '.keep': '' });
  const input = shown.map(({ diff }) => diff).join('');
  if (input) execFileSync('git', ['apply'], { cwd: scratch, input, env: { PATH: '/usr/bin:/bin' } });
  rmSync(join(scratch, '.keep'));
  return filesOf(scratch);
}

/** The tree that a commit has after this patch. */
export function patchedTree(root, scratch, commit, shown) {
  write(scratch, { patch: shown.map(({ diff }) => diff).join('') });
  const script = `export GIT_INDEX_FILE=${scratch}/index; git read-tree ${commit}; git apply --cached --allow-empty ${scratch}/patch; git write-tree`;
  return shell(root, script);
}

/** Each `[path, blob]` that was in a file or on a branch, and now is in neither. */
export function lostBetween(before, after) {
  const inFiles = ({ checkout, worktree }) =>
    [checkout, worktree].flatMap(Object.entries).map(([path, content]) => [path, blobOf(content)]);
  const kept = new Set(inFiles(after).map(([, blob]) => blob));
  const committed = [...before.objects.matchAll(/^(\w+) (.+\.\w+)$/gm)].map(([, blob, path]) => [
    `committed:${path}`,
    blob,
  ]);
  return [...inFiles(before), ...committed].filter(([, blob]) => !kept.has(blob) && !after.objects.includes(blob));
}

/** The refs and the objects that `git push --mirror` gives a remote. */
export function mirrored(root, scratch) {
  rmSync(scratch, { recursive: true, force: true });
  git(root, 'init', '-q', '--bare', '--template=', scratch);
  git(root, 'push', '-q', '--no-verify', '--mirror', scratch);
  return {
    refs: git(scratch, 'for-each-ref', '--format=%(refname)').split('\n'),
    objects: git(scratch, 'cat-file', '--batch-all-objects', '--batch-check'),
  };
}

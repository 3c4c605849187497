// Gives a checkout the submodules that another has, from that one's own copies. That needs no network and no
// credentials, and works for a commit that was never pushed.

import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unlessMissing } from '../../../../shared/node/files.ts';
import { commitOf, type ICheckout } from '../checkout.ts';
import { SUBMODULE } from '../diff.ts';
import { type Git, readable } from '../git.ts';

const LOCAL = { settings: ['protocol.file.allow=always'] };

/** The commit that a checkout's index records for each submodule, by path. */
export async function listSubmodules(git: Git): Promise<Map<string, string>> {
  if (!existsSync(join(git.directory, '.gitmodules'))) return new Map();
  const entries = (await git.fields(['ls-files', '--stage', '-z'])).map(
    (entry) => /^(\d+) (\w+) 0\t(.*)$/s.exec(entry) ?? [],
  );
  return new Map(
    entries.flatMap(([, mode, commit = '', path = '']) => (mode === SUBMODULE ? [[readable(path), commit]] : [])),
  );
}

/** Makes a submodule's repository, with no files yet. It appears under its name only when it is complete. */
async function cloneSubmodule(source: Git, folder: string, gitDirectory: string): Promise<void> {
  const draft = `${gitDirectory}.draft`;
  for (const each of [draft, gitDirectory]) rmSync(each, { recursive: true, force: true });
  for (const each of [dirname(draft), folder]) mkdirSync(each, { recursive: true });
  await source.run(['clone', '--quiet', '--no-checkout', '.', draft], LOCAL);
  const url = await source.textOrNull(['config', 'remote.origin.url']);
  if (url) await source.at(draft).run(['config', '--', 'remote.origin.url', url]);
  renameSync(join(draft, '.git'), gitDirectory);
  rmSync(draft, { recursive: true });
  writeFileSync(join(folder, '.git'), `gitdir: ${gitDirectory}\n`);
}

/** Makes sure that a submodule has a commit. */
async function fetchCommit(source: Git, inner: Git, commit: string): Promise<void> {
  for (const remote of [source.directory, 'origin'])
    if (!(await commitOf(inner, commit)))
      await inner.run(['fetch', '--quiet', remote, commit], { ...LOCAL, answers: remote === 'origin' ? [] : [1, 128] });
  // A removal counts the commits that no remote has as work, and this one is not the worktree's.
  await inner.run(['update-ref', `refs/remotes/set-up/${commit}`, commit]);
}

/**
 * Checks out each submodule that `source` has initialized and `target` lacks. One that is still at its commit in
 * `previous` is moved to the commit that the index now records. Returns the paths that `source` does not have either.
 */
export async function provideSubmodules(
  source: Git,
  target: Pick<ICheckout, 'git' | 'gitDirectory'>,
  previous: ReadonlyMap<string, string> = new Map(),
): Promise<string[]> {
  const absent: string[] = [];
  for (const [path, commit] of await listSubmodules(target.git)) {
    const from = source.at(join(source.directory, path));
    const git = source.at(join(target.git.directory, path));
    const gitDirectory = join(target.gitDirectory, 'modules', path);
    const entries = unlessMissing(() => readdirSync(git.directory)) ?? [];
    if (entries.length === 0 && existsSync(join(from.directory, '.git')))
      await cloneSubmodule(from, git.directory, gitDirectory);
    else if (!entries.includes('.git')) absent.push(path);
    if (!existsSync(gitDirectory) || absent.includes(path)) continue;
    const isNew = !existsSync(join(gitDirectory, 'index'));
    const isBehind = !isNew && previous.get(path) !== commit && previous.get(path) === (await commitOf(git, 'HEAD'));
    const inner = isBehind ? await listSubmodules(git) : undefined;
    if (isNew) rmSync(join(gitDirectory, 'index.lock'), { force: true });
    if (isNew || isBehind) {
      await fetchCommit(from, git, commit);
      await git.run(['checkout', '--quiet', '--detach', ...(isNew ? ['--force'] : []), commit]);
    }
    absent.push(...(await provideSubmodules(from, { git, gitDirectory }, inner)).map((each) => `${path}/${each}`));
  }
  return absent;
}

// Runs the person's own Git hooks on an agent's work. They are taken from the person's checkout, since a worktree lacks
// the ignored files that a tool such as husky installs, and its agent could have edited the rest.

import { randomUUID } from 'node:crypto';
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { refusal } from '../../contracts/worktrees/files-changes.ts';
import { commonDirectoryOf, type ICheckout } from './checkout.ts';
import { listChanges } from './diff.ts';
import { type Git, nameSome } from './git.ts';
import { listIgnored, onDisk, parentsOf, statsOf } from './paths.ts';

const TOOL_FOLDER = /(^|\/)(node_modules|vendor|\.?venv|\.yarn|\.bundle|\.husky|\.githooks|\.tools)\//;

export type IHookFinder = (name: string) => string | null;

/** Gives the function that finds a hook's file, if it has one that can be run. */
export async function findHooks(repository: Git): Promise<IHookFinder> {
  const folder = await repository.text(['rev-parse', '--git-path', 'hooks'], { runsHooks: true });
  return (name: string): string | null => {
    const path = resolve(repository.directory, folder, name);
    try {
      accessSync(path, constants.X_OK);
      return statSync(path).isFile() ? path : null;
    } catch {
      return null;
    }
  };
}

export interface IProposedCommit {
  tree: string;
  parents: string[];
  message: string;
}

/** The commit hooks, run in a checkout that is then thrown away, so that neither they nor a crash change anybody's files. */
export class CommitHooks implements AsyncDisposable {
  readonly #find: IHookFinder;
  readonly #repository: Git;
  readonly #checkout: ICheckout;
  readonly #folder: string;
  readonly #gitDirectory: string;
  readonly #git: Git;
  #isMade = false;

  constructor(find: IHookFinder, repository: Git, checkout: ICheckout, scratch: string) {
    this.#find = find;
    this.#repository = repository;
    this.#checkout = checkout;
    this.#folder = join(scratch, randomUUID());
    this.#gitDirectory = join(this.#folder, 'git');
    this.#git = repository.at(join(this.#folder, 'files'));
  }

  /** Throws if a hook refuses the commit or changes its files. Gives the message as the hooks left it. */
  async pass({ tree, parents, message }: IProposedCommit, isNew: boolean): Promise<string> {
    const messageFile = join(this.#gitDirectory, 'COMMIT_EDITMSG');
    const isMerge = parents.length > 1;
    const calls = [
      [isMerge ? 'pre-merge-commit' : 'pre-commit'],
      ...(isNew ? [['prepare-commit-msg', messageFile, isMerge ? 'merge' : 'message']] : []),
      ['commit-msg', messageFile],
    ].flatMap(([name = '', ...args]) => {
      const path = this.#find(name);
      return path ? [{ path, args }] : [];
    });
    if (calls.length === 0) return message;
    await this.#stage(tree, parents);
    writeFileSync(messageFile, message);
    const env = { GIT_INDEX_FILE: join(this.#gitDirectory, 'index'), GIT_EDITOR: ':' };
    for (const { path, args } of calls)
      await this.#git.runHook(path, args, env).catch((error: Error): never => {
        throw refusal(
          `Nothing was merged, since the commit "${message.split('\n', 1)[0]}" was refused. ${error.message}`,
        );
      });
    const rewritten = await listChanges(this.#git, tree, await this.#git.text(['write-tree']), []);
    if (rewritten.length > 0)
      throw refusal(
        `Nothing was merged, since a hook rewrote ${nameSome(rewritten.map(({ path }) => path))}, which is then not what was shown. Run that hook's tool in ${this.#checkout.git.directory}, ${isNew ? '' : 'amend the commit, '}and merge again.`,
      );
    return readFileSync(messageFile, 'utf8');
  }

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.#folder, { recursive: true, force: true });
  }

  /** Leaves the checkout as it would be just before `git commit`. */
  async #stage(tree: string, [first, ...merged]: string[]): Promise<void> {
    const isFirst = !this.#isMade;
    this.#isMade = true;
    if (isFirst) {
      for (const folder of [this.#gitDirectory, this.#git.directory])
        mkdirSync(folder, { recursive: true, mode: 0o700 });
      // This is a worktree to Git, though the repository has no record of it.
      writeFileSync(join(this.#gitDirectory, 'commondir'), `${commonDirectoryOf(this.#checkout)}\n`);
      writeFileSync(join(this.#git.directory, '.git'), `gitdir: ${this.#gitDirectory}\n`);
      shareFilterKeys(commonDirectoryOf(this.#checkout), this.#gitDirectory);
    }
    writeFileSync(join(this.#gitDirectory, 'HEAD'), `${first ?? 'ref: refs/heads/jg-agent-hq-unborn'}\n`);
    const mergeHead = join(this.#gitDirectory, 'MERGE_HEAD');
    if (merged.length > 0) writeFileSync(mergeHead, `${merged.join('\n')}\n`);
    else rmSync(mergeHead, { force: true });
    await this.#git.run(['read-tree', '--reset', '-u', '--no-sparse-checkout', '--no-recurse-submodules', tree]);
    if (!isFirst) return;
    // A hook that builds must not write into the person's own output folders, so of theirs it gets only the tools.
    await this.#linkIgnored(this.#repository, (entry) => !entry.endsWith('/') || TOOL_FOLDER.test(entry));
    await this.#linkIgnored(this.#checkout.git, () => true);
  }

  /** A hook needs the project's installed tools, such as those in `node_modules`. */
  async #linkIgnored(source: Git, isWanted: (entry: string) => boolean): Promise<void> {
    for (const entry of (await listIgnored(source)).filter(isWanted)) {
      const path = entry.replace(/\/$/, '');
      if (
        statsOf(this.#git, path) === null &&
        parentsOf(path).every((folder) => statsOf(this.#git, folder)?.isDirectory())
      )
        symlinkSync(onDisk(source, path), onDisk(this.#git, path));
    }
  }
}

/** git-crypt looks for its keys in a worktree's own Git directory. A link, unlike a copy, ends with `git-crypt lock`. */
export function shareFilterKeys(commonDirectory: string, gitDirectory: string): void {
  if (existsSync(join(commonDirectory, 'git-crypt')))
    symlinkSync(relative(gitDirectory, join(commonDirectory, 'git-crypt')), join(gitDirectory, 'git-crypt'));
}

// Runs the person's own Git hooks on an agent's work. They are taken from the person's checkout, since a worktree lacks
// the ignored files that a tool such as husky installs, and its agent could have edited the rest.

import { randomUUID } from 'node:crypto';
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { refusal } from '../../contracts/worktrees/files-changes.ts';
import { commonDirectoryOf, type ICheckout } from './checkout.ts';
import { listChanges } from './diff.ts';
import { type Git, nameSome } from './git.ts';
import { provideIgnored } from './hook-files.ts';

const TOOL_FOLDER = /(^|\/)(node_modules|vendor|\.?venv|\.yarn|\.bundle|\.husky|\.githooks|\.tools)\//;
/** The entries of a `.git` folder that hold refs, objects or the state of one checkout. */
const UNSHARED_ENTRY = /^(refs|packed-refs|reftable|logs|objects|worktrees|index|[A-Z_]+)$|\.(lock|pid)$/;

export type IHookFinder = (name: string) => string | null;

/** Returns a function that gives the path of a named hook, or null if there is no executable one. */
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

/** The commit hooks, run in a checkout that is then thrown away, so that they do not work on anybody's own files. */
export class CommitHooks implements AsyncDisposable {
  readonly #find: IHookFinder;
  readonly #repository: Git;
  readonly #checkout: ICheckout;
  readonly #folder: string;
  readonly #gitDirectory: string;
  readonly #commonDirectory: string;
  readonly #git: Git;
  #isMade = false;

  constructor(find: IHookFinder, repository: Git, checkout: ICheckout, scratch: string) {
    this.#find = find;
    this.#repository = repository;
    this.#checkout = checkout;
    this.#folder = join(scratch, randomUUID());
    this.#gitDirectory = join(this.#folder, 'git');
    this.#commonDirectory = join(this.#folder, 'common');
    this.#git = repository.at(join(this.#folder, 'files'));
  }

  /**
   * Runs the hooks for a commit on `branch`, and returns the message as they left it. Throws if one refuses or edits
   * the commit.
   */
  async pass({ tree, parents, message }: IProposedCommit, branch: string, isNew: boolean): Promise<string> {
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
    await this.#stage(tree, parents, branch);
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
        `Nothing was merged, since a hook rewrote ${nameSome(rewritten.map(({ path }) => path))}, so the commit would differ from the preview. Run that hook's tool in ${this.#checkout.git.directory}, ${isNew ? '' : 'amend the commit, '}and merge again.`,
      );
    return readFileSync(messageFile, 'utf8');
  }

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.#folder, { recursive: true, force: true });
  }

  /** Leaves the checkout as it would be just before `git commit` on `branch`. */
  async #stage(tree: string, [first, ...merged]: string[], branch: string): Promise<void> {
    const isFirst = !this.#isMade;
    this.#isMade = true;
    if (isFirst) await this.#makeRepository();
    const ref = `refs/heads/${first ? branch : 'jg-agent-hq-unborn'}`;
    for (const folder of [this.#commonDirectory, this.#gitDirectory])
      writeFileSync(join(folder, 'HEAD'), `ref: ${ref}\n`);
    if (first) {
      mkdirSync(dirname(join(this.#commonDirectory, ref)), { recursive: true });
      writeFileSync(join(this.#commonDirectory, ref), `${first}\n`);
    }
    const mergeHead = join(this.#gitDirectory, 'MERGE_HEAD');
    if (merged.length > 0) writeFileSync(mergeHead, `${merged.join('\n')}\n`);
    else rmSync(mergeHead, { force: true });
    await this.#git.run(['read-tree', '--reset', '-u', '--no-sparse-checkout', '--no-recurse-submodules', tree]);
    if (!isFirst) return;
    // Of the ignored folders in the person's checkout, a hook gets only those that hold tools. The others may be build
    // output of another commit.
    await provideIgnored(this.#repository, this.#git, (entry) => !entry.endsWith('/') || TOOL_FOLDER.test(entry));
    await provideIgnored(this.#checkout.git, this.#git, () => true);
  }

  /**
   * Makes a worktree of a stand-in for the repository. The stand-in shares its settings and borrows its objects, but has
   * its own copy of the refs, so a branch can point at any commit's parent and no hook can move a real one.
   */
  async #makeRepository(): Promise<void> {
    const real = commonDirectoryOf(this.#checkout);
    const common = this.#commonDirectory;
    for (const folder of [this.#gitDirectory, this.#git.directory, join(common, 'refs'), join(common, 'objects/info')])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(real).filter((each) => !UNSHARED_ENTRY.test(each)))
      symlinkSync(join(real, name), join(common, name));
    writeFileSync(join(common, 'objects/info/alternates'), `${join(real, 'objects')}\n`);
    const refs = await this.#repository.run(['for-each-ref', '--format=%(objectname) %(refname)']);
    writeFileSync(join(common, 'packed-refs'), refs.stdout);
    writeFileSync(join(this.#gitDirectory, 'commondir'), `${common}\n`);
    writeFileSync(join(this.#git.directory, '.git'), `gitdir: ${this.#gitDirectory}\n`);
    shareFilterKeys(real, this.#gitDirectory);
  }
}

/** git-crypt looks for its keys in a worktree's own Git directory. A link, unlike a copy, ends with `git-crypt lock`. */
export function shareFilterKeys(commonDirectory: string, gitDirectory: string): void {
  if (existsSync(join(commonDirectory, 'git-crypt')))
    symlinkSync(relative(gitDirectory, join(commonDirectory, 'git-crypt')), join(gitDirectory, 'git-crypt'));
}

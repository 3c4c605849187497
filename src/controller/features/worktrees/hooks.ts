// Runs the person's own Git hooks on an agent's work. They are taken from the person's checkout, since a worktree lacks
// the ignored files that a tool such as husky installs, and its agent could have edited the rest.

import { accessSync, constants, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { refusal } from '../../contracts/worktrees/files-changes.ts';
import { listChanges } from './diff.ts';
import { type Git, nameSome } from './git.ts';
import { provideIgnored, provideTools } from './hook-files.ts';
import { type ITrialSource, TrialCheckout } from './trial-checkout.ts';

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
  readonly #source: ITrialSource;
  readonly #trial: TrialCheckout;
  readonly #nothingDone: string;

  /** `nothingDone` opens the message of a refusal. */
  constructor(find: IHookFinder, source: ITrialSource, nothingDone: string) {
    this.#find = find;
    this.#source = source;
    this.#trial = new TrialCheckout(source);
    this.#nothingDone = nothingDone;
  }

  /**
   * Runs the hooks for a commit on `branch`, and returns the message as they left it. Throws if one refuses or edits
   * the commit.
   */
  async pass({ tree, parents, message }: IProposedCommit, branch: string, isNew: boolean): Promise<string> {
    const { git, gitDirectory } = this.#trial;
    const messageFile = join(gitDirectory, 'COMMIT_EDITMSG');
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
    const env = { GIT_INDEX_FILE: join(gitDirectory, 'index'), GIT_EDITOR: ':' };
    for (const { path, args } of calls)
      await git.runHook(path, args, env).catch((error: Error): never => {
        throw refusal(
          `${this.#nothingDone}, since the commit "${message.split('\n', 1)[0]}" was refused. ${error.message}`,
        );
      });
    const rewritten = await listChanges(git, tree, await git.text(['write-tree']), []);
    if (rewritten.length > 0)
      throw refusal(
        `${this.#nothingDone}, since a hook rewrote ${nameSome(rewritten.map(({ path }) => path))}, so the commit would differ from the preview. Run that hook's tool in ${this.#source.checkout.git.directory}, ${isNew ? '' : 'amend the commit, '}and try again.`,
      );
    return readFileSync(messageFile, 'utf8');
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#trial[Symbol.asyncDispose]();
  }

  async #stage(tree: string, parents: string[], branch: string): Promise<void> {
    const isFirst = !this.#trial.isMade;
    await this.#trial.stage(tree, parents, branch);
    if (!isFirst) return;
    await provideTools(this.#source.repository, this.#trial.git);
    await provideIgnored(this.#source.checkout.git, this.#trial.git, () => true);
  }
}

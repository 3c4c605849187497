import { identityFor } from './checkout.ts';
import type { Git } from './git.ts';
import { CommitHooks, findHooks, type IProposedCommit } from './hooks.ts';
import type { IMergeSource } from './merge-plan.ts';

/** Writes commits as `git commit` would for the person: under their hooks and identity, and signed if they sign. It moves no branch. */
export class CommitWriter implements AsyncDisposable {
  readonly hooks: CommitHooks;
  readonly mustSign: boolean;
  readonly #git: Git;

  private constructor(git: Git, hooks: CommitHooks, mustSign: boolean) {
    this.#git = git;
    this.hooks = hooks;
    this.mustSign = mustSign;
  }

  /** `nothingDone` opens the message of a hook's refusal. */
  static async for(source: IMergeSource, nothingDone: string): Promise<CommitWriter> {
    const { repository } = source;
    const git = repository.with(await identityFor(repository));
    const hooks = new CommitHooks(await findHooks(repository), { ...source, repository: git }, nothingDone);
    return new CommitWriter(
      git,
      hooks,
      (await repository.textOrNull(['config', '--bool', 'commit.gpgsign'])) === 'true',
    );
  }

  /** Writes a commit without running a hook. */
  write({ tree, parents, message }: IProposedCommit, env: Record<string, string> = {}): Promise<string> {
    const options = [...(this.mustSign ? ['-S'] : []), ...parents.flatMap((each) => ['-p', each])];
    return this.#git.text(['commit-tree', ...options, tree], { input: message, env });
  }

  async commit(proposed: IProposedCommit, onBranch: string): Promise<string> {
    return this.write({ ...proposed, message: await this.hooks.pass(proposed, onBranch, true) });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.hooks[Symbol.asyncDispose]();
  }
}

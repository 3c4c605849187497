import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { HqError } from '../../../../shared/base/errors.ts';
import { listSome, refusal } from '../../../contracts/worktrees/files-changes.ts';
import { PORTS_PER_WORKTREE } from '../../../contracts/worktrees/worktree-variables.ts';
import type { IWorktree } from '../../../contracts/worktrees/worktrees.ts';
import type { IPlace } from '../../../core/index.ts';
import type { IWorktreeConfig } from '../../config/index.ts';
import type { CommandRun } from '../command-runs.ts';
import { nameSome } from '../git.ts';
import { recordingSetUpFiles, recordSetUpFiles } from '../ignored-work.ts';
import { transitPathOf } from '../lifecycle.ts';
import type { Repositories } from '../repositories.ts';
import { copyFiles, findFilesToCopy } from './included-files.ts';
import { claimPorts } from './ports.ts';
import { provideSubmodules } from './submodules.ts';

export type IWorktreePlace = IPlace & { worktree: IWorktree };

export function setupAdvice(name: string): string {
  return `Mend the cause and run "jg-agent-hq worktree setup ${name}", or add --skip to go on without it.`;
}

/** Makes a worktree that has been checked out ready to work in, and runs its clean-up before it is removed. */
export class WorktreeSetup {
  readonly #repositories: Repositories;

  constructor(repositories: Repositories) {
    this.#repositories = repositories;
  }

  /** Gives the worktree its ports and, if its set-up has not succeeded yet, runs that. Returns the worktree as it is then. */
  async ensure(place: IWorktreePlace, signal?: AbortSignal): Promise<IWorktree> {
    const { threadId, workspaceRoot } = place;
    const config = this.#repositories.services.config.forWorktree(workspaceRoot);
    const first = await claimPorts(place.worktree);
    const ports = { first, last: first + PORTS_PER_WORKTREE - 1, variables: config.portVariables };
    if (!isDeepStrictEqual(ports, place.worktree.ports)) await this.#save(threadId, { ports });
    const worktree = { ...place.worktree, ports };
    if (worktree.setup !== 'pending' && worktree.setup !== 'failed') return worktree;
    using run = this.#repositories.runs.start(worktree, config.timeoutMs, signal);
    try {
      const setup = await this.#prepare({ ...place, worktree }, config, run, signal);
      await this.#save(threadId, { setup });
      return { ...worktree, setup };
    } catch (cause) {
      await this.#save(threadId, { setup: 'failed' });
      const message = `The set-up of thread ${place.name} failed, so no turn starts. ${setupAdvice(place.name)} ${(cause as Error).message.trim()}`;
      throw new HqError('JG_AGENT_HQ_COMMAND_FAILED', message, { cause, nativeRejection: true });
    }
  }

  /** Runs the set-up at a person's request, commands and all, or marks it as skipped. */
  async repeat(place: IWorktreePlace, isSkipped: boolean): Promise<void> {
    const { untrustedFile } = this.#repositories.services.config.forWorktree(place.workspaceRoot);
    if (untrustedFile && !isSkipped)
      throw new HqError(
        'JG_AGENT_HQ_ACCESS_DENIED',
        `${untrustedFile} is not trusted as it is now. Run "jg-agent-hq config trust" first.`,
        { nativeRejection: true },
      );
    const changes = { setup: isSkipped ? 'skipped' : 'pending', skipsCommands: isSkipped } as const;
    await this.#save(place.threadId, changes);
    await this.ensure({ ...place, worktree: { ...place.worktree, ...changes } });
  }

  /** Runs the clean-up commands of a worktree whose set-up commands have run. It throws if one fails. */
  async cleanUp({ workspaceRoot, worktree }: IWorktreePlace): Promise<void> {
    const hasRun = ['pending', 'done', 'failed'].includes(worktree.setup ?? '') && !worktree.skipsCommands;
    if (!hasRun || !existsSync(worktree.workingDirectory)) return;
    const { cleanup, timeoutMs, ...config } = this.#repositories.services.config.forWorktree(workspaceRoot);
    if (config.hasUntrustedCleanup)
      throw refusal(
        `Nothing was removed, since ${config.untrustedFile} is not trusted as it is now, and its clean-up cannot run. Run "jg-agent-hq config trust", or remove with --force.`,
      );
    using run = this.#repositories.runs.start(worktree, timeoutMs);
    for (const command of cleanup)
      await run.require(command, 'Nothing was removed, since the clean-up failed. With --force it is removed anyway.');
  }

  async #prepare(
    place: IWorktreePlace,
    config: IWorktreeConfig,
    run: CommandRun,
    signal?: AbortSignal,
  ): Promise<IWorktree['setup']> {
    const { worktree } = place;
    const source = this.#repositories.of(worktree, signal);
    const instructionFiles = this.#repositories.services.registry.instructionFiles();
    const [checkout, wanted] = await Promise.all([
      this.#repositories.checkoutOf(place, signal),
      findFilesToCopy(source, config.include, instructionFiles),
    ]);
    if (wanted.length > 0) run.begin(`Copying ${nameSome(wanted)}`);
    recordSetUpFiles(checkout, await copyFiles(source, checkout, wanted, `${transitPathOf(worktree.path)}.copies`));
    if (existsSync(`${worktree.path}/.gitmodules`)) run.begin('Checking out the submodules');
    const absent = await provideSubmodules(source, checkout);
    if (absent.length > 0) run.begin(`Left empty, as in your checkout: ${listSome(absent)}`);
    if (worktree.skipsCommands) return 'skipped';
    // The user's own commands may be meant for projects that have none, so they do not stand in for untrusted ones.
    if (config.untrustedFile) return 'untrusted';
    if (config.setup.length > 0)
      await recordingSetUpFiles(checkout, async (): Promise<void> => {
        for (const command of config.setup) await run.require(command, '');
      });
    return 'done';
  }

  #save(threadId: string, changes: Partial<IWorktree>): Promise<void> {
    return this.#repositories.services.store.call('updateWorktree', { threadId, changes });
  }
}

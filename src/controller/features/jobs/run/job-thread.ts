// Gives a job the thread for its next turn, and a worktree with the results that it starts from.

import type { Lanes } from '../../../../shared/base/async.ts';
import { ignore } from '../../../../shared/base/async.ts';
import { HqError, hasErrorCode } from '../../../../shared/base/errors.ts';
import type { IRunTarget, IRunThread } from '../../../client/run-thread.ts';
import { findCreatedFor, threadForRun } from '../../../client/run-thread.ts';
import type { HqClient } from '../../../client/sdk/client.ts';
import type { Thread } from '../../../client/sdk/thread.ts';
import type { IJobAgent } from '../../../contracts/jobs/jobs.ts';
import type { IActionCommand } from '../../../contracts/threads/actions.ts';
import type { IManagedThread } from '../../../contracts/threads/threads.ts';
import type { IWorktreeResult } from '../../../contracts/worktrees/delivery.ts';
import { DEFAULT_ACCOUNT } from '../../../system/account-homes.ts';
import type { IJobRecord, IJobSpec } from '../store/records.ts';
import type { IJobWithBatch } from '../store/running.ts';
import { needsMetering } from './metering.ts';
import { isSameAgent } from './next-step.ts';

export interface IOpenedThread {
  thread: Thread;
  input: IRunThread['input'];
}

/** Every step here is safe to repeat after a crash. */
export class JobThread {
  readonly #hq: HqClient;
  readonly #spec: IJobSpec;
  readonly #setup: IRunTarget['setup'];
  readonly #signal: AbortSignal;

  /** `signal` ends a set-up that is running. */
  constructor(hq: HqClient, spec: IJobSpec, setup: IRunTarget['setup'], signal: AbortSignal) {
    this.#hq = hq;
    this.#spec = spec;
    this.#setup = setup;
    this.#signal = signal;
  }

  /** The thread that has the job's work now, which the job's record may not name yet. */
  async find({ id, threadId }: IJobRecord): Promise<IManagedThread | null> {
    const first = threadId ? await this.#hq.threads.get(threadId) : await findCreatedFor(this.#hq, id);
    return first && this.#latestOf(first.id);
  }

  /** Creates the job's thread, or hands it to this agent if another has it. `turnId` names that handoff. */
  async open(
    { job, batch }: IJobWithBatch,
    { provider, account, model }: IJobAgent,
    turnId: string,
  ): Promise<IOpenedThread> {
    const { thread: name, profile, rules, checkpoints } = this.#spec;
    const found = await this.find(job);
    if (found?.state === 'uncertain')
      throw new HqError(
        'JG_AGENT_HQ_THREAD_UNCERTAIN',
        `It is uncertain whether the agent of thread ${found.name} has stopped.`,
      );
    if (found?.worktree?.setup === 'failed') await this.#setUp(found.id);
    const isHandoff = found !== null && (found.provider !== provider || (found.account ?? null) !== account);
    const isMetered = (await needsMetering(this.#hq, { job, batch }, provider)) || undefined;
    const { settings } = job.internal.agents.find((each) => isSameAgent(each, { provider, account, model })) ?? {
      settings: {},
    };
    const own = name === undefined && ({ name: job.name, ifExists: 'suffix', closeWhenIdle: false } as const);
    const given = this.#spec.worktree;
    // The set-up waits for the results that the job starts from, which may have changed what it installs.
    const worktree = job.needs.length > 0 ? { ...(typeof given === 'object' && given), setup: false } : given;
    const creation = { ...own, worktree, checkpoints, signal: this.#signal };
    const { thread, isNew, input } = await threadForRun(this.#hq, {
      inputId: found ? (isHandoff ? turnId : undefined) : job.id,
      thread: found?.id ?? name,
      isHandoff,
      provider,
      profile,
      rules,
      workspaceRoot: job.workspaceRoot,
      setup: this.#setup,
      settings: { ...settings, ...(model && { model }) },
      choices: {
        account: account ?? DEFAULT_ACCOUNT,
        ...(found && !isHandoff ? {} : { isMetered }),
        ...(!found && creation),
      },
    });
    if (isMetered && !isNew) await this.#act({ kind: 'thread-update', threadId: thread.id, isMetered });
    return { thread, input };
  }

  /**
   * Merges the results of other threads into this one's worktree, and then sets it up. It stops at a merge with conflicts, and
   * returns that.
   */
  async bringIn(
    threadId: string,
    neededThreadIds: string[],
    lanes: Lanes,
  ): Promise<IWorktreeResult<'worktree-update'> | null> {
    const { worktrees } = this.#hq;
    // A crash may have come between the thread's record and its worktree, which opening it makes.
    const thread = await this.#hq.threads.get(threadId);
    if ((await thread.read()).state === 'closed') await thread.resume();
    for (const neededId of neededThreadIds) {
      const { id, worktree } = await this.#latestOf(neededId);
      if (!worktree) continue;
      if (!worktree.isRemoved) await lanes.run(id, () => worktrees.commit(id));
      const from = worktree.isRemoved ? (worktree.baseBranch ?? 'HEAD') : worktree.branch;
      const update = await worktrees.update(threadId, { from, keepConflicts: true });
      // While a merge is under way, an update from a result that is in already names its conflicts too.
      if (update.conflicts.length > 0 && update.commitCount > 0) return update;
    }
    if (typeof this.#spec.worktree !== 'object' || this.#spec.worktree.setup !== false) await this.#setUp(threadId);
    return null;
  }

  /** Finishes a merge whose conflicts the agent was asked to resolve. It returns the refusal, if there is one. */
  commitResolved(threadId: string): Promise<unknown> {
    return this.#hq.worktrees
      .commit(threadId)
      .then(ignore, (error: unknown) =>
        hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT') ? error : Promise.reject(error),
      );
  }

  /** Leaves the thread of a job that is ending as an ordinary one, closed if it was made for the job. */
  async release({ job, batch }: IJobWithBatch): Promise<void> {
    const { threadId } = job;
    if (!threadId) return;
    if (await needsMetering(this.#hq, { job, batch }, job.agent.provider))
      await this.#act({ kind: 'thread-update', threadId, isMetered: false }).catch(ignore);
    if (job.internal.ownsThread) await this.#act({ kind: 'thread-close', threadId }).catch(ignore);
  }

  async #latestOf(threadId: string): Promise<IManagedThread> {
    const { result } = await this.#hq.request({ kind: 'managed-thread', threadId });
    return result.handedOffToThreadId ? this.#latestOf(result.handedOffToThreadId) : result;
  }

  /** A set-up that is not trusted is left out, as it is for any new worktree. */
  async #setUp(threadId: string): Promise<void> {
    await this.#hq.worktrees.setUp(threadId, { signal: this.#signal }).catch((error: unknown): void => {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_ACCESS_DENIED')) throw error;
    });
  }

  #act(command: IActionCommand): Promise<unknown> {
    return this.#hq.request({ kind: 'action', action: { id: crypto.randomUUID(), command } });
  }
}

// Carries out a plan as a job, with the workflow that a program can also run by itself.

import { ignore } from '../../../../shared/base/async.ts';
import { conflict } from '../../../../shared/base/errors.ts';
import { definedIn } from '../../../client/run-choices.ts';
import { findReceipt } from '../../../client/run-thread.ts';
import type { HqClient } from '../../../client/sdk/client.ts';
import type { ITurnOutcome } from '../../../client/sdk/outcome.ts';
import { settledOutcome } from '../../../client/sdk/outcome.ts';
import { describeFailedCheck } from '../../../client/workflows/checks.ts';
import type { IPlannedTurn } from '../../../client/workflows/milestone-runner.ts';
import type { IPlanRunEvent } from '../../../client/workflows/options.ts';
import type { IPlanRunResult } from '../../../client/workflows/run-plan.ts';
import { runPlan } from '../../../client/workflows/run-plan.ts';
import { nameAgent } from '../../../contracts/jobs/job-state.ts';
import type { IJob, IJobTurn } from '../../../contracts/jobs/jobs.ts';
import type { IEnding } from '../store/endings.ts';
import type { IAgentOption, IJobSpec } from '../store/records.ts';
import type { IJobChange, IJobWithBatch } from '../store/running.ts';
import type { JobRun } from './job-run.ts';
import { needsMetering } from './metering.ts';

function endingOf({ status, check, blocker, outcome }: IPlanRunResult): IEnding {
  if (status === 'completed') return { state: 'passed', reason: null };
  if (blocker !== null) return { state: 'stopped', reason: blocker };
  if (check) return { state: 'failed', reason: describeFailedCheck(check) };
  const failure = outcome?.failure ?? null;
  return {
    state: status === 'uncertain' ? 'uncertain' : 'failed',
    reason: failure?.message ?? `Its turn was ${status}.`,
    failure,
  };
}

export class PlanRunner {
  readonly #run: JobRun;
  readonly #hq: HqClient;
  readonly #spec: IJobSpec;

  constructor(run: JobRun, hq: HqClient, spec: IJobSpec) {
    this.#run = run;
    this.#hq = hq;
    this.#spec = spec;
  }

  /** `isRecovered` says that an earlier controller had begun the job. */
  async finish(isRecovered: boolean): Promise<IEnding> {
    const { clock } = this.#run.services;
    if (isRecovered) return this.#afterRestart();
    for (let mendCount = 0; ; ) {
      const before = (await this.#run.read()).job.plan?.completedIds.length;
      const result = await this.#runOnce();
      const { job } = await this.#run.read();
      const { stop, waitForQuota, agents } = job.internal;
      if (stop && result.status !== 'completed') return stop;
      const resumesAt = waitForQuota && result.outcome?.failure ? (agents[0]?.availableAt ?? 0) : 0;
      if (resumesAt > clock.now()) {
        await this.#run.change({
          state: 'waiting',
          reason: `The quota of ${nameAgent(job.agent)} is used up.`,
          resumesAt,
        });
        await clock.until(resumesAt, AbortSignal.any([this.#run.stopped, this.#run.leaving]));
        continue;
      }
      // Each milestone has its own retries.
      if (job.plan?.completedIds.length !== before) mendCount = 0;
      if (!result.check || mendCount++ >= job.retries) return endingOf(result);
    }
  }

  async release({ job }: IJobWithBatch): Promise<void> {
    const { threadId } = job;
    if (threadId && (await this.#needsMetering(job))) await this.#setMetered(threadId, false).catch(ignore);
  }

  /** An authorization ends with its controller, and only a person gives a new one. */
  async #afterRestart(): Promise<IEnding> {
    const last = (await this.#run.read()).job.turns.at(-1);
    const receipt = last?.status === null ? await findReceipt(this.#hq, last.actionId) : null;
    if (receipt) await this.#run.recordTurn(this.#hq, await this.#run.settle(this.#hq, receipt));
    else if (last?.status === null) await this.#run.change({ lastTurn: { status: 'unsent' } });
    const { turns, internal } = (await this.#run.read()).job;
    const reason = "The controller stopped, which ends a plan's authorization.";
    return internal.stop ?? { state: turns.at(-1)?.status === 'uncertain' ? 'uncertain' : 'stopped', reason };
  }

  async #runOnce(): Promise<IPlanRunResult> {
    const { services, output, halted } = this.#run;
    const { job } = await this.#run.read();
    const { skill, milestones, rules, worktree, checkpoints, outputSchema } = this.#spec;
    const { directory, completedIds } = job.plan as NonNullable<IJob['plan']>;
    const { settings, provider } = job.internal.agents[0] as IAgentOption;
    const progress = [...completedIds];
    let recording: Promise<unknown> = Promise.resolve();
    const record = (change: IJobChange): void => {
      recording = recording.then(() => this.#run.change(change)).catch(ignore);
    };
    const onEvent = (event: IPlanRunEvent): void => {
      if (event.type === 'check-started') record({ state: 'checking' });
      if (event.type === 'check-started') output.add(`$ ${event.command}\n`);
      if (event.type === 'check-output') output.add(event.text);
      if (event.type === 'warning') output.add(`Warning: ${event.message}\n`);
      if (event.type !== 'milestone-completed') return;
      progress.push(event.milestone.id);
      record({ plan: { directory, completedIds: [...progress], blocker: null }, failedCheck: null });
    };
    const result = await runPlan(this.#hq, this.#hq.plans.at(directory), {
      provider,
      settings: definedIn({ ...settings, outputSchema }),
      rules,
      worktree,
      checkpoints,
      skill,
      milestones,
      checks: job.checks,
      env: services.registry.environments.current,
      signal: halted,
      onEvent,
      beforeTurn: async (turn): Promise<void> => {
        await recording;
        await this.#addTurn(turn);
      },
      followTurn: async (start): Promise<ITurnOutcome> => {
        const receipt = await this.#run.settle(this.#hq, await (await start({})).accepted);
        await this.#run.recordTurn(this.#hq, receipt);
        return settledOutcome(receipt);
      },
    });
    await recording;
    const { check, blocker } = result;
    await this.#run.change({
      plan: { directory, completedIds: [...completedIds, ...result.completedIds], blocker },
      failedCheck: check && { ...check, exitCode: typeof check.exitCode === 'number' ? check.exitCode : null },
    });
    return result;
  }

  async #addTurn({ threadId, actionId, isMend }: IPlannedTurn): Promise<void> {
    const { store, bus, clock } = this.#run.services;
    const { job } = await this.#run.read();
    const reason = await bus.committed(store.call('enforceLimits', { jobId: job.id, now: clock.now() }));
    if (reason) throw conflict(reason);
    if (await this.#needsMetering(job)) await this.#setMetered(threadId, true);
    const unended = { status: null, failure: null, isCheckPassed: null };
    const newTurn: IJobTurn = {
      actionId,
      threadId,
      agent: job.agent,
      purpose: isMend ? 'mend' : 'work',
      isContinuation: false,
      ...unended,
    };
    await this.#run.change({ state: 'running', reason: null, resumesAt: null, threadId, newTurn });
  }

  #needsMetering(job: IJobWithBatch['job']): Promise<boolean> {
    return needsMetering(this.#hq, { job, batch: null }, job.agent.provider);
  }

  #setMetered(threadId: string, isMetered: boolean): Promise<unknown> {
    return this.#hq.request({
      kind: 'action',
      action: { id: crypto.randomUUID(), command: { kind: 'thread-update', threadId, isMetered } },
    });
  }
}

import { conflict, toHqError } from '../../../../shared/base/errors.ts';
import type { IRunTarget } from '../../../client/run-thread.ts';
import { findReceipt } from '../../../client/run-thread.ts';
import type { HqClient } from '../../../client/sdk/client.ts';
import type { ISkillInvocation, Thread } from '../../../client/sdk/thread.ts';
import { conflictPrompt } from '../../../client/sdk/worktrees.ts';
import type { IJobTurn } from '../../../contracts/jobs/jobs.ts';
import type { IActionReceipt } from '../../../contracts/threads/receipts.ts';
import type { IManagedThread } from '../../../contracts/threads/threads.ts';
import { unsealSetup } from '../../../core/index.ts';
import type { IEnding } from '../store/endings.ts';
import type { IJobRecord, IJobSpec } from '../store/records.ts';
import type { IJobInputs, IJobWithBatch } from '../store/running.ts';
import { runJobChecks } from './checks.ts';
import type { JobRun } from './job-run.ts';
import { isPassing } from './job-run.ts';
import { JobThread } from './job-thread.ts';
import type { IStep } from './next-step.ts';
import { afterConflicts, agentsAfter, nextStep } from './next-step.ts';
import { continuationPrompt, hasMessage, mendPrompt } from './prompts.ts';

/** Takes a job that has a prompt through its steps, each of which is recorded before it has any effect. */
export class PromptRunner {
  readonly #run: JobRun;
  readonly #hq: HqClient;
  readonly #inputs: IJobInputs;
  readonly #spec: IJobSpec;
  readonly #setup: IRunTarget['setup'];
  readonly #threads: JobThread;

  constructor(run: JobRun, hq: HqClient, inputs: IJobInputs & { spec: IJobSpec }) {
    this.#run = run;
    this.#hq = hq;
    this.#inputs = inputs;
    this.#spec = inputs.spec;
    this.#setup = { ...unsealSetup(run.services.store.actionKey, inputs.spec), metadata: inputs.spec.metadata };
    this.#threads = new JobThread(hq, inputs.spec, this.#setup, run.halted);
  }

  /** Returns how the job ended. It throws if a step failed. */
  async finish(): Promise<IEnding> {
    let step: IStep | undefined;
    for (;;) {
      const subject = await this.#run.read();
      this.#run.leaving.throwIfAborted();
      step ??= nextStep(subject, this.#run.services.clock.now());
      if (step.kind === 'end') return step.ending;
      step = await this.#take(step, subject);
    }
  }

  release(subject: IJobWithBatch): Promise<void> {
    return this.#threads.release(subject);
  }

  /** Returns the next step, where the record alone does not tell it. */
  async #take(step: Exclude<IStep, { kind: 'end' }>, subject: IJobWithBatch): Promise<IStep | undefined> {
    switch (step.kind) {
      case 'add-turn': {
        const newTurn = {
          ...step.turn,
          actionId: crypto.randomUUID(),
          threadId: null,
          status: null,
          failure: null,
          isCheckPassed: null,
        };
        await this.#run.change({ state: 'running', reason: null, resumesAt: null, agent: newTurn.agent, newTurn });
        return undefined;
      }
      case 'follow':
        return void (await this.#follow(subject, step.turn));
      case 'check':
        return void (await this.#check(subject.job));
      case 'wait-for-quota':
        return void (await this.#waitForQuota(step.until, step.reason));
      case 'bring-needs':
        return this.#bringNeeds(subject);
    }
  }

  async #follow(subject: IJobWithBatch, turn: IJobTurn): Promise<unknown> {
    const run = this.#run;
    let receipt = await findReceipt(this.#hq, turn.actionId);
    try {
      receipt ??= await this.#send(subject, turn);
    } catch (error) {
      if (isPassing(error)) throw error;
      const failure = toHqError(error).toJSON();
      const threadId = (await this.#threads.find(subject.job))?.id ?? null;
      const agents = agentsAfter(subject.job, failure, run.services.clock.now());
      return run.change({ threadId, lastTurn: { status: 'unsent', failure }, internal: { agents } });
    }
    return receipt
      ? run.recordTurn(this.#hq, await run.settle(this.#hq, receipt))
      : run.change({ lastTurn: { status: 'unsent' } });
  }

  /** Gives null if the job had to stop first. */
  async #send(subject: IJobWithBatch, turn: IJobTurn): Promise<IActionReceipt | null> {
    const { store, bus, clock } = this.#run.services;
    if (subject.job.internal.stop) return null;
    const { thread, input } = await this.#threads.open(subject, turn.agent, turn.actionId);
    await this.#run.change({ threadId: thread.id, lastTurn: { threadId: thread.id } });
    const { content, files } = await this.#inputFor(subject.job, turn, thread);
    if (await bus.committed(store.call('enforceLimits', { jobId: subject.job.id, now: clock.now() }))) return null;
    const sent = thread.send(content, { ...input, id: turn.actionId, files, outputSchema: this.#spec.outputSchema });
    return sent.accepted;
  }

  async #inputFor(
    job: IJobRecord,
    { purpose, isContinuation }: IJobTurn,
    thread: Thread,
  ): Promise<{ content: string | ISkillInvocation; files?: string[] | undefined }> {
    const { prompt = '', skill, files } = this.#spec;
    if (purpose === 'conflicts') {
      const update = await this.#threads.bringIn(thread.id, this.#inputs.neededThreadIds, this.#run.lanes);
      return { content: update ? conflictPrompt(update) : continuationPrompt(null) };
    }
    const asked =
      purpose === 'mend' && job.failedCheck
        ? { content: mendPrompt(job.failedCheck) }
        : { content: skill ? { skill, arguments: prompt } : prompt, files };
    if (!isContinuation) return asked;
    const conversation = await this.#run.services.history.readConversation(thread.id);
    const text = typeof asked.content === 'string' ? asked.content : `Use the skill ${skill}. ${prompt}`;
    const isKnown = typeof asked.content === 'string' ? hasMessage(conversation, text) : conversation.goal !== null;
    return isKnown ? { content: continuationPrompt(null) } : { ...asked, content: continuationPrompt(text) };
  }

  async #check(job: IJobRecord): Promise<void> {
    const { services, output, halted: signal } = this.#run;
    await this.#run.change({ state: 'checking', reason: null });
    const thread = (await this.#threads.find(job)) as IManagedThread;
    if (thread.worktree?.isRemoved) throw conflict(`The worktree of thread ${thread.name} was removed.`);
    const failedCheck = await runJobChecks(services, {
      commands: job.checks,
      thread,
      env: this.#setup.env,
      output,
      signal,
    });
    if (!signal.aborted) await this.#run.change({ failedCheck, lastTurn: { isCheckPassed: failedCheck === null } });
  }

  async #waitForQuota(until: number, reason: string): Promise<void> {
    const { services, stopped, leaving } = this.#run;
    await this.#run.change({
      state: 'waiting',
      reason,
      resumesAt: until,
    });
    await services.clock.until(until, AbortSignal.any([stopped, leaving]));
  }

  async #bringNeeds(subject: IJobWithBatch): Promise<IStep | undefined> {
    const { job } = subject;
    const threadId =
      (await this.#threads.find(job))?.id ?? (await this.#threads.open(subject, job.agent, job.id)).thread.id;
    await this.#run.change({ threadId });
    const refusal = job.turns.length > 0 && (await this.#threads.commitResolved(threadId));
    const update = await this.#threads.bringIn(threadId, this.#inputs.neededThreadIds, this.#run.lanes);
    if (update) return afterConflicts(await this.#run.read(), update.conflicts, this.#run.services.clock.now());
    if (refusal) throw refusal;
    // A check that an earlier job weakened is as weak for this one.
    const inherited = this.#inputs.neededCheckChanges;
    const checkChanges = job.checks.length > 0 ? [...new Map(inherited.map((each) => [each.path, each])).values()] : [];
    await this.#run.change({ checkChanges, internal: { hasNeeds: true } });
    return undefined;
  }
}

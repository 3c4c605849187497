// Shows one job as it runs: each of its turns, and the output of its checks.

import { isatty } from 'node:tty';
import { findReceipt } from '../../../controller/client/run-thread.ts';
import type { HqClient, ITurnOutcome } from '../../../controller/client/sdk/index.ts';
import type { IHqEvent } from '../../../controller/contracts/events/events.ts';
import { hasJobEnded, nameAgent } from '../../../controller/contracts/jobs/job-state.ts';
import type { IJob, IJobTurn } from '../../../controller/contracts/jobs/jobs.ts';
import type { IInvocation } from '../../framework/index.ts';
import { EXIT, printEnvelope, printNote, timeLeftMs } from '../../framework/index.ts';
import { reportOutcome, shortId, TurnSession } from '../../terminal/index.ts';
import { JobChanges } from './changes.ts';
import { describeOutcome, exitStatusOf, remarksFor } from './describe.ts';

/** How often a running check's output is read. */
const OUTPUT_POLL_MS = 200;
const IDLE_WAIT_MS = 60_000;

export interface IFollowOptions {
  /** Whether this command started the job, so that Ctrl-C cancels it. */
  isOwn: boolean;
  hasSchema?: boolean;
  /** Called with the job's record each time that it is read. */
  onRecord?: (job: IJob) => void;
}

export interface IFollowedJob {
  job: IJob;
  /** That of the last turn that was shown. */
  outcome: ITurnOutcome | null;
}

function describeWait(job: IJob): string {
  if (job.state === 'checking') return 'Checking';
  if (job.resumesAt !== null) return remarksFor(job).join(' ');
  return (
    { queued: 'Waiting for a place', blocked: `Waiting for ${job.needs.join(', ')}` }[job.state as string] ?? 'Starting'
  );
}

class JobFollower {
  readonly #hq: HqClient;
  readonly #invocation: IInvocation<{ stream: boolean }>;
  readonly #options: IFollowOptions;
  readonly #id: string;
  #shownCount: number;
  #outputEnd = 0;
  #isCanceling = false;
  #resumesAt: number | null = null;

  constructor(hq: HqClient, invocation: IInvocation<{ stream: boolean }>, job: IJob, options: IFollowOptions) {
    this.#hq = hq;
    this.#invocation = invocation;
    this.#options = options;
    this.#id = job.id;
    this.#shownCount =
      job.turns.filter(({ status }) => status !== null).length - (hasJobEnded(job) && job.turns.length > 0 ? 1 : 0);
  }

  async follow(): Promise<IFollowedJob> {
    const isAbout = (event: IHqEvent): boolean =>
      event.type === 'job-updated'
        ? event.jobId === this.#id
        : event.type === 'batch-updated' || event.type === 'action-updated';
    using changes = await JobChanges.follow(this.#hq, isAbout);
    let outcome: ITurnOutcome | null = null;
    for (;;) {
      using session = this.#newSession();
      const { job, turnId } = await this.#untilTurn(session, changes);
      if (!turnId) return { job, outcome };
      if (this.#options.hasSchema) session.view.expectStructuredOutput();
      outcome = await session.show(await this.#hq.turns.get(turnId, session.waitOptions()));
      if (outcome.status === 'paused') continue;
      if (outcome.status !== 'needs-approval' && outcome.status !== 'timeout') {
        await changes.next(0);
        continue;
      }
      if (outcome.status === 'needs-approval' && !this.#invocation.isJson)
        await reportOutcome(this.#hq, this.#invocation, outcome, []);
      return { job: await this.#read(), outcome };
    }
  }

  #newSession(): TurnSession {
    const session = new TurnSession(
      this.#invocation,
      `The job goes on. Follow it with: jg-agent-hq job wait ${shortId(this.#id)}`,
    );
    if (this.#options.isOwn && !this.#isCanceling)
      session.onInterrupt = (): void => {
        this.#isCanceling = true;
        this.#hq
          .request({ kind: 'job-cancel', job: this.#id })
          .catch((error: Error) => session.view.note(error.message));
      };
    return session;
  }

  async #read(): Promise<IJob> {
    const { prompt: _prompt, ...job } = await this.#hq.jobs.get(this.#id);
    return job;
  }

  /** Shows what happens between turns. It gives no turn once the job has ended, or the time has run out. */
  async #untilTurn({ view }: TurnSession, changes: JobChanges): Promise<{ job: IJob; turnId: string | null }> {
    for (;;) {
      const job = await this.#read();
      const turn = job.turns[this.#shownCount];
      if (turn?.status === 'unsent') {
        this.#shownCount++;
        continue;
      }
      const isReady = turn && (await findReceipt(this.#hq, turn.actionId));
      if (job.checks.length > 0) await this.#showOutput(view);
      this.#options.onRecord?.(job);
      if (turn && isReady) {
        this.#announce(view, job, turn);
        this.#shownCount++;
        return { job, turnId: turn.actionId };
      }
      if (hasJobEnded(job) || timeLeftMs() <= 0) return { job, turnId: null };
      if (job.resumesAt !== this.#resumesAt && job.resumesAt !== null && !this.#invocation.isJson)
        view.note(describeWait(job));
      this.#resumesAt = job.resumesAt;
      if (!this.#isCanceling) view.status(describeWait(job));
      await changes.next(Math.min(job.state === 'checking' ? OUTPUT_POLL_MS : IDLE_WAIT_MS, timeLeftMs()));
    }
  }

  #announce(
    view: TurnSession['view'],
    { turns, threadName }: IJob,
    { purpose, isContinuation, agent, status }: IJobTurn,
  ): void {
    if (this.#invocation.isJson) return;
    if (status !== null && !this.#options.isOwn) return;
    view.status('Working');
    const before = turns[this.#shownCount - 1];
    if (before && nameAgent(before.agent) !== nameAgent(agent)) view.note(`${nameAgent(agent)} takes over.`);
    else if (isContinuation) view.note('The agent goes on.');
    else if (purpose === 'mend') view.note('The failed check goes back to the agent.');
    else if (!before && isatty(2)) view.note(`Thread ${threadName} is at work on ${nameAgent(agent)}.`);
  }

  async #showOutput(view: TurnSession['view']): Promise<void> {
    const { text, end } = (await this.#hq.request({ kind: 'job-output', job: this.#id, after: this.#outputEnd }))
      .result;
    this.#outputEnd = end;
    if (text && !this.#invocation.isJson) view.note(text.replace(/\n$/, ''));
  }
}

/** Returns once the job has ended, its agent waits for a person who is not here, or the time has run out. */
export function followJob(
  hq: HqClient,
  invocation: IInvocation<{ stream: boolean }>,
  job: IJob,
  options: IFollowOptions,
): Promise<IFollowedJob> {
  return new JobFollower(hq, invocation, job, options).follow();
}

/** Follows a job, says how it stands, and returns the exit status. */
export async function showJob(
  hq: HqClient,
  invocation: IInvocation<{ stream: boolean }>,
  started: IJob,
  options: IFollowOptions,
): Promise<number> {
  const { job, outcome } = await followJob(hq, invocation, started, options);
  const next = hasJobEnded(job) ? job.nextCommand : `jg-agent-hq job wait ${shortId(job.id)}`;
  if (invocation.isJson) printEnvelope('job', { ...job, outcome });
  else printNote(`Job ${describeOutcome(job)}${next ? `\n  Next: ${next}` : ''}`);
  return outcome?.status === 'needs-approval' ? EXIT.needsPerson : exitStatusOf(job);
}

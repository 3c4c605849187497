import type { Lanes } from '../../../../shared/base/async.ts';
import { ignore, onAbort } from '../../../../shared/base/async.ts';
import { hasErrorCode } from '../../../../shared/base/errors.ts';
import { cutText } from '../../../../shared/base/text.ts';
import { derivedUuid } from '../../../../shared/node/hash.ts';
import { findReceipt } from '../../../client/run-thread.ts';
import type { HqClient } from '../../../client/sdk/client.ts';
import { settledOutcome } from '../../../client/sdk/outcome.ts';
import type { IJob, IJobTurn } from '../../../contracts/jobs/jobs.ts';
import { isReceiptSettled } from '../../../contracts/threads/receipt-state.ts';
import type { IActionReceipt } from '../../../contracts/threads/receipts.ts';
import type { IJobServices } from '../services.ts';
import type { IEnding } from '../store/endings.ts';
import type { IJobRecord } from '../store/records.ts';
import type { IJobChange, IJobWithBatch } from '../store/running.ts';
import { addCheckChanges } from './check-changes.ts';
import { CheckOutput } from './checks.ts';
import { agentsAfter, mustHalt } from './next-step.ts';

const KEPT_DENIALS = 16;
const ANSWER_CHARACTERS = 1000;

/** What the engine shares with one job's runner, for as long as that job has its place. */
export class JobRun {
  readonly output: CheckOutput = new CheckOutput();
  readonly services: IJobServices;
  readonly jobId: string;
  /** Aborts when the controller stops. The job then stays as it is recorded, for the next controller. */
  readonly leaving: AbortSignal;
  /** One queue for each thread whose result several jobs may commit at once. */
  readonly lanes: Lanes;
  readonly #stopping = new AbortController();
  readonly #halting = new AbortController();

  constructor(services: IJobServices, jobId: string, leaving: AbortSignal, lanes: Lanes) {
    this.services = services;
    this.jobId = jobId;
    this.leaving = leaving;
    this.lanes = lanes;
  }

  /** Aborts when the job's agent has to stop. */
  get stopped(): AbortSignal {
    return this.#stopping.signal;
  }

  /** Aborts when a check has to stop too, since the job is canceled or out of time, or the controller stops. */
  get halted(): AbortSignal {
    return AbortSignal.any([this.#halting.signal, this.leaving]);
  }

  /** Takes note of the job's latest record. */
  notice({ job, batch }: IJobWithBatch): void {
    if (job.internal.stop) this.#stopping.abort();
    if (job.internal.stop && mustHalt(job, batch, this.services.clock.now())) this.#halting.abort();
  }

  read(): Promise<IJobWithBatch> {
    return this.services.store.call('readJobWithBatch', this.jobId);
  }

  change(change: IJobChange): Promise<IJobWithBatch> {
    this.leaving.throwIfAborted();
    return this.services.bus.committed(
      this.services.store.call('changeJob', { jobId: this.jobId, now: this.services.clock.now(), change }),
    );
  }

  end(ending: IEnding): Promise<void> {
    this.leaving.throwIfAborted();
    return this.services.bus.committed(
      this.services.store.call('finishJob', { jobId: this.jobId, now: this.services.clock.now(), ending }),
    );
  }

  /** Waits until an input is settled, and interrupts it if the job has to stop. */
  async settle(hq: HqClient, { id: actionId, threadId, ...first }: IActionReceipt): Promise<IActionReceipt> {
    const act = (kind: 'interrupt' | 'queue-cancel', id: string): Promise<unknown> =>
      hq
        .request({ kind: 'action', action: { id, command: { kind, threadId: threadId ?? '', actionId } } })
        .catch(ignore);
    const stopWatching = onAbort(this.stopped, () => void act('interrupt', crypto.randomUUID()));
    try {
      let receipt = { ...first, id: actionId, threadId };
      while (!isReceiptSettled(receipt)) {
        // A restart pauses what is queued. Such an input is withdrawn, so that the person's own paused inputs stay paused.
        if (receipt.isPaused) await act('queue-cancel', withdrawalId(actionId));
        receipt = (await hq.request({ kind: 'action-wait', actionId, until: 'settled' })).result;
      }
      return receipt;
    } finally {
      stopWatching();
    }
  }

  /** Records how the job's last turn ended. */
  async recordTurn(hq: HqClient, receipt: IActionReceipt): Promise<IJobWithBatch> {
    const { job } = await this.read();
    const { status, failure, denials, text } = settledOutcome(receipt);
    const isUnsent = receipt.turnId === null && (receipt.delivery === 'failed' || receipt.delivery === 'canceled');
    const isWithdrawnByPerson =
      status === 'canceled' && !job.internal.stop && !(await findReceipt(hq, withdrawalId(receipt.id)));
    if (isWithdrawnByPerson)
      await this.services.bus.committed(
        this.services.store.call('cancelJob', { job: job.id, now: this.services.clock.now() }),
      );
    return this.change({
      lastTurn: { status: isUnsent ? 'unsent' : (status as IJobTurn['status']), failure },
      denials: [...job.denials, ...denials].slice(0, KEPT_DENIALS),
      answer: text ? cutText(text, ANSWER_CHARACTERS) : job.answer,
      checkChanges: isUnsent ? job.checkChanges : await readCheckChanges(hq, job, receipt),
      internal: { agents: agentsAfter(job, failure, this.services.clock.now()) },
    });
  }
}

function withdrawalId(actionId: string): string {
  return derivedUuid(actionId, 'withdrawal');
}

async function readCheckChanges(
  hq: HqClient,
  { checks, checkChanges, turns }: IJobRecord,
  { id, threadId }: IActionReceipt,
): Promise<IJob['checkChanges']> {
  if (checks.length === 0 || checkChanges === null || turns.at(-1)?.purpose === 'conflicts') return checkChanges;
  const thread = await hq.threads.get(threadId ?? '');
  const { worktree, workspaceRoot, hasCheckpoints } = await thread.read();
  const diff = hasCheckpoints ? await thread.diff({ actionId: id }).catch(() => null) : null;
  if (!diff || diff.files.length < diff.fileCount) return null;
  return addCheckChanges(checkChanges, diff.files, { checks, directory: worktree?.workingDirectory ?? workspaceRoot });
}

/** Whether an error says nothing about the job, as when the controller is stopping, so that its step is to be tried again. */
export function isPassing(error: unknown): boolean {
  const isAbort = error instanceof Error && error.name === 'AbortError';
  return (
    isAbort ||
    hasErrorCode(
      error,
      'JG_AGENT_HQ_RUNTIME_NOT_RUNNING',
      'JG_AGENT_HQ_TRANSPORT_FAILED',
      'JG_AGENT_HQ_STORE_FAILED',
      'JG_AGENT_HQ_BUSY',
    )
  );
}

// Shows a batch as it runs: a line for each job that ends or waits, above one with the counts.

import { constants } from 'node:os';
import type { HqClient } from '../../../controller/client/sdk/index.ts';
import {
  ACTIVE_STATES,
  describeCounts,
  hasJobEnded,
  waitsForPerson,
} from '../../../controller/contracts/jobs/job-state.ts';
import type { IBatch, IJob } from '../../../controller/contracts/jobs/jobs.ts';
import { formatCost } from '../../../controller/contracts/threads/spending-sums.ts';
import { printNote, STOP_SIGNALS, timeLeftMs } from '../../framework/index.ts';
import { Spinner } from '../../terminal/index.ts';
import { JobChanges } from './changes.ts';
import { describeOutcome } from './describe.ts';

const IDLE_WAIT_MS = 60_000;
/** With more changes at once than this, the counts alone are shown. */
const SHOWN_CHANGES = 64;

/** Returns the batch once it has ended, or the time has run out. A signal ends the command, and leaves the batch running. */
export async function followBatch(hq: HqClient, { id, name }: IBatch): Promise<IBatch> {
  const advice = `The batch goes on. Follow it with "jg-agent-hq batch wait ${name}", or stop it with "jg-agent-hq batch cancel ${name}".`;
  let status: string | null = null;
  const spinner = new Spinner(() => status);
  const note = (text: string): void => {
    spinner.clear();
    printNote(text);
  };
  const leave = (signal: NodeJS.Signals): never => {
    note(advice);
    process.exit(128 + constants.signals[signal]);
  };
  for (const signal of STOP_SIGNALS) process.on(signal, leave);
  const shown = new Map<string, string>();
  const active = new Map<string, string>();
  const show = (job: IJob): void => {
    const stage = `${job.state} ${job.resumesAt}`;
    if (ACTIVE_STATES.includes(job.state)) active.set(job.id, job.name);
    else active.delete(job.id);
    if (shown.get(job.id) !== stage && (hasJobEnded(job) || job.state === 'waiting'))
      note(`${describeOutcome(job)}${waitsForPerson(job) ? `\n  Next: ${job.nextCommand}` : ''}`);
    shown.set(job.id, stage);
  };
  try {
    using changes = await JobChanges.follow(hq, (event) => 'batchId' in event && event.batchId === id);
    for (const job of await hq.jobs.list({ batch: id, states: [...ACTIVE_STATES] })) show(job);
    for (;;) {
      const batch = await hq.jobs.getBatch(id);
      const isOver = batch.endedAt !== null || timeLeftMs() <= 0;
      status = `${describeCounts(batch.counts)} · ${formatCost(batch.spending)} · ${[...active.values()].join(', ')}`;
      const changedIds = await changes.next(isOver ? 0 : Math.min(IDLE_WAIT_MS, timeLeftMs()));
      for (const job of await Promise.all(changedIds.slice(0, SHOWN_CHANGES).map((each) => hq.jobs.get(each))))
        show(job);
      if (isOver && batch.endedAt === null) note(advice);
      if (isOver) return batch;
    }
  } finally {
    spinner.stop();
    for (const signal of STOP_SIGNALS) process.off(signal, leave);
  }
}

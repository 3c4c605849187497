// Changes a job in the same commit as its thread: what it has spent, whether it waits for a person, and an interrupt.

import { isDeepStrictEqual } from 'node:util';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { waitsForPerson } from '../../../contracts/jobs/job-state.ts';
import { findThread, type ILedgerGate, spendingOf } from '../../../core/store.ts';
import { addUsed, usedBy } from '../limits.ts';
import { noticeOfJob, stopJob } from './endings.ts';
import { findOpenJobOf, type IJobRecord, requireBatch, saveJob, writeBatch } from './records.ts';

/** The job with what its turns have spent by now. The difference is charged to its batch. */
export function withSpending(db: IDatabase, job: IJobRecord): IJobRecord {
  const threadIds = job.turns.flatMap(({ threadId }) => threadId ?? []);
  const spending = spendingOf(
    db,
    threadIds,
    job.turns.map(({ actionId }) => actionId),
    job.createdAt,
  );
  if (isDeepStrictEqual(spending, job.spending)) return job;
  if (job.batchId) {
    const batch = requireBatch(db, job.batchId);
    writeBatch(db, { ...batch, used: addUsed(addUsed(batch.used, usedBy(spending)), usedBy(job.spending), -1) });
  }
  return { ...job, spending };
}

function threadChanged(db: IDatabase, threadId: string): void {
  const before = findOpenJobOf(db, threadId);
  if (!before) return;
  const isAsking = findThread(db, threadId)?.state === 'waiting';
  let job = withSpending(db, before);
  if (isAsking && job.state === 'running') {
    job = { ...job, state: 'waiting', reason: 'Its agent waits for an approval or an answer.' };
    noticeOfJob(db, job, 'needs-person', Date.now());
  } else if (!isAsking && waitsForPerson(job)) {
    job = { ...job, state: 'running', reason: null };
  }
  if (job !== before) saveJob(db, job);
}

export const JOB_GATE: ILedgerGate = {
  threadChanged,
  // A turn that a person interrupts ends its job. Any other interrupted turn was cut off, and is continued.
  admit: (db, { command }, next) => {
    const admitted = next();
    const job = command.kind === 'interrupt' && findOpenJobOf(db, command.threadId);
    if (job && admitted.receipt.relatedActionId === job.turns.at(-1)?.actionId)
      stopJob(db, job, { state: 'canceled', reason: 'Its turn was interrupted.' }, Date.now());
    return admitted;
  },
};

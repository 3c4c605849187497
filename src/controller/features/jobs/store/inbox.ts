// The jobs' share of the inbox.

import { derivedUuid } from '../../../../shared/node/hash.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IInboxItem, IInboxWork } from '../../../contracts/inbox/inbox.ts';
import { allRecords, type IInboxPart, IS_WORKSPACE_VISIBLE } from '../../../core/store.ts';
import { type IBatchRecord, type IJobRecord, IS_ACTIVE, requireBatch } from './records.ts';
import { viewJob } from './views.ts';

const LISTED_IN_EACH_STATE = 128;
const LISTED_ENDINGS = 32;
const TROUBLES = [
  { state: 'failed', kind: 'failed', summary: 'The job failed' },
  { state: 'stopped', kind: 'failed', summary: 'The job was stopped' },
  { state: 'uncertain', kind: 'uncertain', summary: "The job's outcome is uncertain" },
] as const;

function workOf(type: 'job' | 'batch', { id, name, endedAt }: IJobRecord | IBatchRecord, since: number): IInboxWork {
  return { id: derivedUuid(id, `ended ${endedAt}`), subject: { type, id, name }, since: endedAt ?? since };
}

export function readJobInbox(db: IDatabase, now: number): IInboxPart {
  const select = <Row>(source: string, rest: string = ''): Row[] =>
    allRecords(db, `SELECT record FROM ${source} AND ${IS_WORKSPACE_VISIBLE} ${rest}`);
  const latest = `ORDER BY ended_at DESC LIMIT ${LISTED_ENDINGS}`;
  const active = select<IJobRecord>(`hq_job INDEXED BY hq_job_by_state WHERE ${IS_ACTIVE}`);
  const queued = select<IJobRecord>("hq_job INDEXED BY hq_job_in_state WHERE state = 'queued'", 'LIMIT 1');
  const ended = select<IJobRecord>('hq_job INDEXED BY hq_job_by_end WHERE ended_at IS NOT NULL', latest);
  const batches = select<IBatchRecord>('hq_batch WHERE ended_at IS NOT NULL', latest);
  const waiting = new Map<string, IInboxItem>();
  const spokenFor = [...active, ...ended];
  for (const { state, kind, summary } of TROUBLES) {
    const source = `hq_job INDEXED BY hq_job_in_state WHERE state = '${state}'`;
    for (const job of select<IJobRecord>(source, `ORDER BY position DESC LIMIT ${LISTED_IN_EACH_STATE}`)) {
      spokenFor.push(job);
      const common = { kind, threadId: job.threadId, detail: job.reason };
      // The jobs that a budget kept from starting are one item.
      if (job.batchId && state === 'stopped' && job.turns.length === 0) {
        const batch = requireBatch(db, job.batchId);
        const nextCommand = `jg-agent-hq job list --batch ${batch.name}`;
        const work = workOf('batch', batch, batch.startedAt);
        waiting.set(batch.id, { ...work, ...common, summary: 'Some of its jobs never started', nextCommand });
        continue;
      }
      const { nextCommand } = viewJob(db, job, now);
      if (nextCommand) waiting.set(job.id, { ...workOf('job', job, now), ...common, summary, nextCommand });
    }
  }
  return {
    waiting: [...waiting.values()],
    working: (active.length > 0 ? active : queued).map((job) => workOf('job', job, job.createdAt)),
    ended: [
      ...ended.filter(({ batchId, state }) => !batchId && state === 'passed').map((job) => workOf('job', job, now)),
      ...batches.filter(({ id }) => !waiting.has(id)).map((batch) => workOf('batch', batch, now)),
    ],
    covers: spokenFor.flatMap(({ turns }) => turns.map(({ actionId }) => actionId)),
  };
}

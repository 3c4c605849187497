// Sets the jobs of a comparison side by side, and merges the one that a person picks.

import { conflict, toHqError } from '../../../shared/base/errors.ts';
import type { HqClient } from '../../client/sdk/client.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import { hasJobEnded } from '../../contracts/jobs/job-state.ts';
import type { IBatch, IComparison, IJob, IPick } from '../../contracts/jobs/jobs.ts';
import type { IJobServices } from './services.ts';
import { ownClient } from './services.ts';

const LISTED_PATHS = 50;

async function changesOf(hq: HqClient, { threadId }: IJob): Promise<IComparison['rows'][number]['changes']> {
  if (!threadId) return null;
  // A thread's checkpoints outlive its worktree, and a merge. Without them, what a merge would change has to do.
  const diff = await (await hq.threads.get(threadId))
    .diff()
    .catch(() => hq.worktrees.previewMerge(threadId))
    .catch(() => null);
  if (!diff) return null;
  const sum = (key: 'added' | 'removed'): number => diff.files.reduce((total, file) => total + file[key], 0);
  return {
    fileCount: diff.fileCount,
    added: sum('added'),
    removed: sum('removed'),
    paths: diff.files.slice(0, LISTED_PATHS).map(({ path }) => path),
  };
}

export async function compare(services: IJobServices, reference: string | undefined): Promise<IComparison> {
  const { batch, jobs } = await services.store.call('readComparison', { batch: reference, now: services.clock.now() });
  await using hq = await ownClient(services, batch.workspaceRoot);
  const read = async (job: IJob): Promise<IComparison['rows'][number]['changes']> =>
    (await services.store.call('readJobWithBatch', job.id)).job.internal.changes ?? changesOf(hq, job);
  return { batch, rows: await Promise.all(jobs.map(async (job) => ({ job, changes: await read(job) }))) };
}

async function clear(
  { worktrees, store, bus }: IJobServices,
  hq: HqClient,
  { id, name, threadId, kept: earlier }: IJob,
): Promise<IPick['others'][number]> {
  const nothingKept = { name, branch: null, folder: null, keptBecause: null };
  if (!threadId) return nothingKept;
  try {
    const thread = await hq.threads.get(threadId);
    await thread.close();
    if ((await thread.read()).worktree?.isRemoved) return { ...nothingKept, ...earlier };
    const kept = await worktrees.setWorkAside(threadId);
    await bus.committed(store.call('noteKept', { jobId: id, kept }));
    await hq.worktrees.remove(threadId, { force: true });
    return { ...nothingKept, ...kept };
  } catch (error) {
    return { ...nothingKept, keptBecause: toHqError(error).message };
  }
}

/** Nothing is stopped or cleared unless the merge has succeeded. `untilEnded` waits for the end of a batch. */
export async function pick(
  services: IJobServices,
  { kind: _kind, job, ...merge }: IHqRequest<'pick'>,
  untilEnded: (batchId: string) => Promise<unknown>,
): Promise<IPick> {
  const { store, bus, clock } = services;
  const read = (batch: string): Promise<{ batch: IBatch; jobs: IJob[] }> =>
    store.call('readComparison', { batch, now: clock.now() });
  const { id, name, batchId, threadId, workspaceRoot, state } = await store.call('readJob', { job, now: clock.now() });
  if (!batchId) throw conflict(`${name} is in no comparison. "jg-agent-hq worktree merge" merges any worktree.`);
  const { batch, jobs } = await read(batchId);
  const earlier = jobs.find((each) => each.id === batch.pickedJobId && each.id !== id);
  if (earlier) throw conflict(`${earlier.name} was picked already.`);
  if (!hasJobEnded({ state }) || !threadId)
    throw conflict(`The job ${name} is ${state}, and has no finished work to merge.`);
  await using hq = await ownClient(services, workspaceRoot);
  const { rows } = await compare(services, batchId);
  if (batch.pickedJobId === null) await hq.worktrees.merge(threadId, merge);
  await bus.committed(store.call('notePick', { jobId: id, rows }));
  await bus.committed(store.call('cancelJobs', { batch: batchId, now: clock.now() }));
  await untilEnded(batchId);
  const others: IPick['others'] = [];
  for (const other of (await read(batchId)).jobs) if (other.id !== id) others.push(await clear(services, hq, other));
  return { picked: (await read(batchId)).jobs.find((each) => each.id === id) as IJob, others };
}

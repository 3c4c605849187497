import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { Loaded, Page } from '../../../shared/ui/states.tsx';
import { describeLimits } from '../../contracts/jobs/job-state.ts';
import type { IBatch, IJob } from '../../contracts/jobs/jobs.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import { BatchRow, JobCard } from './cards.tsx';

export function BatchView({ batchId }: { batchId: string }): VNode {
  const project = useProject();
  const wanted = useMemo(() => ({ pageCount: 1 }), []);
  const load = async (): Promise<{ batch: IBatch; jobs: IJob[]; hasMore: boolean }> => {
    const jobs: IJob[] = [];
    let cursor: string | null | undefined;
    for (let count = 0; count < wanted.pageCount && cursor !== null; count++) {
      const page = await project.read({ kind: 'jobs', batch: batchId, cursor, limit: LIMITS.pageSize });
      jobs.push(...page.data);
      cursor = page.nextCursor;
    }
    return { batch: await project.hq.jobs.getBatch(batchId), jobs: jobs.reverse(), hasMore: cursor !== null };
  };
  const query = useControllerQuery(batchId, load, 'jobs');
  const showMore = (): void => {
    wanted.pageCount++;
    query.reload();
  };
  return (
    <Page title={query.value?.batch.name ?? 'Batch'}>
      <Loaded query={query} what="Reading the batch">
        {({ batch, jobs, hasMore }) => (
          <>
            <ul class="cards">
              <BatchRow batch={batch} />
            </ul>
            {describeLimits(batch.budget) && (
              <p class="muted">Its jobs may use {describeLimits(batch.budget)} together.</p>
            )}
            {hasMore && (
              <button type="button" onClick={showMore}>
                Show earlier entries
              </button>
            )}
            <ul class="stack tight cards">
              {jobs.map((job) => (
                <JobCard key={job.id} job={job} />
              ))}
            </ul>
          </>
        )}
      </Loaded>
    </Page>
  );
}

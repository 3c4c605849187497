import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { LineCounts } from '../../../shared/ui/code.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import { describeEffort, hasJobEnded, nameAgent } from '../../contracts/jobs/job-state.ts';
import type { IJob, IPick } from '../../contracts/jobs/jobs.ts';
import { ChangedFiles } from '../changes/changed-files.tsx';
import { useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import { JobBadge, Remarks } from './parts.tsx';

/** What a pick would merge. It is not read again by itself, so that nobody merges what they have not seen. */
function Candidate({ job, onPicked }: { job: IJob; onPicked(result: IPick): void }): VNode {
  const project = useProject();
  const work = useWork();
  const { jobs, worktrees } = project.hq;
  const query = useControllerQuery(`${job.id} ${job.endedAt}`, () => worktrees.previewMerge(job.threadId ?? ''));
  return (
    <Loaded query={query} what="Comparing files">
      {(preview) => (
        <>
          {!preview.refusal && !preview.isEmpty && (
            <Action
              work={work}
              act={() => jobs.pick(job.id, { expectedDigest: preview.digest }).then(onPicked)}
              class="primary"
              question={`Merge ${job.name} into ${preview.into}, and clear the others?`}
            >
              Pick {job.name}
            </Action>
          )}
          <Problem message={preview.refusal ?? undefined} retry={query.reload} />
          <Problem message={work.error} retry={query.reload} />
          {preview.warnings.map((warning) => (
            <p key={warning} class="remark">
              {warning}
            </p>
          ))}
          <ChangedFiles comparison={preview} />
        </>
      )}
    </Loaded>
  );
}

export function ComparisonView({ batchId }: { batchId: string }): VNode {
  const project = useProject();
  const [pick, setPick] = useState<IPick>();
  const query = useControllerQuery(batchId, () => project.hq.jobs.compare(batchId), 'jobs');
  return (
    <Page title={`Compare ${query.value?.batch.name ?? ''}`} isWide>
      <Loaded query={query} what="Reading the comparison">
        {({ batch: { pickedJobId }, rows }) => (
          <div class="lanes roomy">
            {rows.map(({ job, changes }) => {
              const { keptBecause } = pick?.others.find(({ name }) => name === job.name) ?? {};
              return (
                <section key={job.id} class="stack tight" aria-label={job.name}>
                  <div class="card">
                    <div class="buttons">
                      <h2 class="grow">
                        <a href={project.href('jobs', job.id)}>{nameAgent(job.agent)}</a>
                      </h2>
                      {job.id === pickedJobId ? <span class="badge good">picked</span> : <JobBadge job={job} />}
                    </div>
                    <p class="muted">
                      {job.name} · {describeEffort(job)}
                    </p>
                    {changes && (
                      <p>
                        {changes.fileCount} {changes.fileCount === 1 ? 'file' : 'files'}{' '}
                        <LineCounts added={changes.added} removed={changes.removed} />
                      </p>
                    )}
                    <Remarks job={job} />
                    {keptBecause && <p>It keeps its worktree. {keptBecause}</p>}
                  </div>
                  {!pickedJobId && hasJobEnded(job) && job.threadId && <Candidate job={job} onPicked={setPick} />}
                </section>
              );
            })}
          </div>
        )}
      </Loaded>
    </Page>
  );
}

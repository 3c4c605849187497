import type { VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import { Code } from '../../../shared/ui/code.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Markdown } from '../../../shared/ui/markdown.tsx';
import { Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import {
  describeEffort,
  describeLimits,
  describeTurn,
  hasJobEnded,
  nameAgent,
  waitsForPerson,
} from '../../contracts/jobs/job-state.ts';
import type { IJob } from '../../contracts/jobs/jobs.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery, usePolling } from '../state/queries.ts';
import { LimitFields, limitsIn, RuleFields, rulesIn } from './fields.tsx';
import { JobBadge, Remarks } from './parts.tsx';

const OUTPUT_POLL_MS = 500;
const CLOCK_MS = 2000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes start with one
const COLOUR_CODE = /\u001b\[[\d;?]*[A-Za-z]/g;

function LiveOutput({ jobId }: { jobId: string }): VNode {
  const project = useProject();
  const query = useControllerQuery(jobId, () => project.hq.request({ kind: 'job-output', job: jobId }));
  usePolling(query.reload, OUTPUT_POLL_MS);
  return <Code text={query.value?.result.text.replace(COLOUR_CODE, '') ?? ''} />;
}

function Retry({ job: { id } }: { job: IJob }): VNode {
  const project = useProject();
  const work = useWork();
  const onSubmit = (event: SubmitEvent): void => {
    const form = new FormData(event.currentTarget as HTMLFormElement);
    event.preventDefault();
    work.run(async () => project.hq.jobs.retry(id, { limits: limitsIn(form, 'each'), rules: rulesIn(form) }));
  };
  return (
    <form class="card" aria-label="Retry" onSubmit={onSubmit}>
      <details class="call">
        <summary>
          <Icon name="chevron" /> With more rules, or other limits
        </summary>
        <div class="stack">
          <RuleFields />
          <LimitFields group="each" legend="Limits" />
        </div>
      </details>
      <Problem message={work.error} />
      <div class="buttons">
        <button type="submit" class="primary" aria-disabled={work.isBusy}>
          Retry
        </button>
      </div>
    </form>
  );
}

export function JobView({ jobId }: { jobId: string }): VNode {
  const project = useProject();
  const work = useWork();
  const { jobs } = project.hq;
  const query = useControllerQuery(jobId, () => jobs.get(jobId), 'jobs');
  // A running job's time moves without any event.
  usePolling(query.reload, query.value && !hasJobEnded(query.value) ? CLOCK_MS : null);
  return (
    <Page title={query.value?.name ?? 'Job'} aside={query.value && <JobBadge job={query.value} />}>
      <Loaded query={query} what="Reading the job">
        {(job) => {
          const { id, threadId, state, agent, limits, prompt, title, checks, turns, failedCheck, answer } = job;
          return (
            <>
              <div class="buttons">
                <span class="grow muted sentence">
                  {nameAgent(agent)} · {describeEffort(job)}
                  {describeLimits(limits) && ` · at most ${describeLimits(limits)}`}
                </span>
                {job.batchId && <a href={project.href('batch', job.batchId)}>Its batch</a>}
                {threadId && (
                  <a href={project.href('thread', threadId)}>
                    {waitsForPerson(job) ? 'Answer in its thread' : 'Open its thread'}
                  </a>
                )}
                {!hasJobEnded(job) && (
                  <Action work={work} act={() => jobs.cancel(id)} question="Cancel this job?">
                    Cancel
                  </Action>
                )}
              </div>
              <Problem message={work.error} />
              <Remarks job={job} />
              {job.nextCommand?.includes(' job retry ') && <Retry job={job} />}
              {job.nextCommand && (
                <p class="muted">
                  From a terminal: <code>{job.nextCommand}</code>
                </p>
              )}
              <h2>Prompt</h2>
              <Code text={prompt ?? title} />
              {turns.length > 0 && <h2>Turns</h2>}
              <ol>
                {turns.map((turn) => (
                  <li key={turn.actionId}>{describeTurn(turn)}</li>
                ))}
              </ol>
              {checks.length > 0 && <h2>Checks</h2>}
              {state === 'checking' ? (
                <LiveOutput jobId={id} />
              ) : (
                checks.map((check) => (
                  <Code
                    key={check}
                    text={`$ ${check}${check === failedCheck?.command ? `\n${failedCheck.output.replace(COLOUR_CODE, '')}` : ''}`}
                  />
                ))
              )}
              {answer && <h2>Answer</h2>}
              {answer && <Markdown text={answer} />}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

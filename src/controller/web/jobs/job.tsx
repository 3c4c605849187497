import type { VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import { Code } from '../../../shared/ui/code.tsx';
import { useInterval, useWork } from '../../../shared/ui/hooks.ts';
import { Markdown } from '../../../shared/ui/markdown.tsx';
import { href } from '../../../shared/ui/route.ts';
import { Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import {
  describeEffort,
  describeLimits,
  describeTurn,
  hasJobEnded,
  nameAgent,
  waitsForPerson,
} from '../../contracts/jobs/job-state.ts';
import { connection } from '../state/connection.ts';
import { useControllerQuery } from '../state/queries.ts';
import { JobBadge, Remarks } from './parts.tsx';

const OUTPUT_POLL_MS = 500;

function LiveOutput({ jobId }: { jobId: string }): VNode {
  const query = useControllerQuery(jobId, () => connection.hq.request({ kind: 'job-output', job: jobId }));
  useInterval(query.reload, OUTPUT_POLL_MS);
  return <Code text={query.value?.result.text ?? ''} />;
}

export function JobView({ jobId }: { jobId: string }): VNode {
  const work = useWork();
  const { jobs } = connection.hq;
  const query = useControllerQuery(jobId, () => jobs.get(jobId), 'jobs');
  return (
    <Page title={query.value?.name ?? 'Job'} aside={query.value && <JobBadge job={query.value} />}>
      <Loaded query={query} what="Reading the job">
        {(job) => {
          const { id, threadId, state, agent, limits, prompt, title, checks, turns, failedCheck, answer } = job;
          return (
            <>
              <div class="buttons">
                <span class="grow muted">
                  {nameAgent(agent)} · {describeEffort(job)}
                  {describeLimits(limits) && ` · at most ${describeLimits(limits)}`}
                </span>
                {threadId && (
                  <a href={href('thread', threadId)}>
                    {waitsForPerson(job) ? 'Answer in its thread' : 'Open its thread'}
                  </a>
                )}
                {!hasJobEnded(job) && (
                  <Action work={work} act={() => jobs.cancel(id)} question="Cancel this job?">
                    Cancel
                  </Action>
                )}
                {hasJobEnded(job) && state !== 'passed' && (
                  <Action work={work} act={() => jobs.retry(id)} class="primary">
                    Retry
                  </Action>
                )}
              </div>
              <Problem message={work.error} />
              <Remarks job={job} />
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
                    text={`$ ${check}${check === failedCheck?.command ? `\n${failedCheck.output}` : ''}`}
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

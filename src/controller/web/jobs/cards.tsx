// A job, a batch and a schedule, each as one row of a list.

import type { VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Badge, Problem } from '../../../shared/ui/states.tsx';
import { describeCounts, describeEffort, nameAgent } from '../../contracts/jobs/job-state.ts';
import type { IBatch, IJob } from '../../contracts/jobs/jobs.ts';
import type { ISchedule } from '../../contracts/jobs/schedules.ts';
import { formatCost } from '../../contracts/threads/spending-sums.ts';
import { useProject } from '../state/project.ts';
import { JobBadge, Remarks, timeText } from './parts.tsx';

export function JobCard({ job }: { job: IJob }): VNode {
  const project = useProject();
  return (
    <li class="card">
      <p class="buttons">
        <a class="grow strong" href={project.href('jobs', job.id)}>
          {job.name}
        </a>{' '}
        <JobBadge job={job} />
      </p>
      <p class="clamped">{job.title}</p>
      <p class="muted">
        {nameAgent(job.agent)}
        {job.turns.length > 0 && ` · ${describeEffort(job)}`}
      </p>
      <Remarks job={job} />
    </li>
  );
}

export function BatchRow({ batch: { id, name, kind, counts, spending, endedAt } }: { batch: IBatch }): VNode {
  const project = useProject();
  const work = useWork();
  return (
    <li class="card">
      <div class="buttons">
        {kind === 'comparison' ? (
          <a class="strong" href={project.href('compare', id)}>
            Compare {name}
          </a>
        ) : (
          <a class="strong" href={project.href('batch', id)}>
            {name}
          </a>
        )}
        <span class="grow muted sentence">
          {describeCounts(counts)} · {formatCost(spending)}
        </span>
        {endedAt === null && (
          <Action work={work} act={() => project.hq.jobs.cancelAll(id)} question={`Cancel every job of ${name}?`}>
            Cancel
          </Action>
        )}
      </div>
      <Problem message={work.error} />
    </li>
  );
}

export function ScheduleRow({
  schedule: { id, name, title, cron, timeZone, nextAt, isPaused, last, hasService },
}: {
  schedule: ISchedule;
}): VNode {
  const project = useProject();
  const work = useWork();
  const { schedules } = project.hq;
  const isDue = !isPaused && nextAt !== null;
  return (
    <li class="card">
      <div class="buttons">
        <b>{name}</b>
        <span class="grow muted sentence">
          {cron ? `${cron} (${timeZone})` : 'once'}
          {isDue && ` · next ${timeText(nextAt)}`}
        </span>
        {isPaused ? (
          <Badge state="paused" />
        ) : (
          last && (
            <a
              href={
                last.jobId
                  ? project.href('jobs', last.jobId)
                  : last.batchId
                    ? project.href('batch', last.batchId)
                    : undefined
              }
              title="Its last run"
            >
              <Badge state={last.state} />
            </a>
          )
        )}
        <Action work={work} act={() => schedules.run(id)}>
          Run now
        </Action>
        {nextAt !== null && (
          <Action work={work} act={() => (isPaused ? schedules.resume(id) : schedules.pause(id))}>
            {isPaused ? 'Resume' : 'Pause'}
          </Action>
        )}
        <Action work={work} act={() => schedules.remove(id)} class="quiet" question={`Remove the schedule ${name}?`}>
          Remove
        </Action>
      </div>
      <p>{title}</p>
      {isDue && !hasService && (
        <p class="muted">
          It runs only while the controller does, until <code>jg-agent-hq service install</code>.
        </p>
      )}
      <Problem message={work.error} />
      <Problem message={last?.problem ?? undefined} />
    </li>
  );
}

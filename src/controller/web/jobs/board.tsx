import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useInterval, useWork } from '../../../shared/ui/hooks.ts';
import { href } from '../../../shared/ui/route.ts';
import { Badge, Empty, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import { describeCounts, describeEffort, nameAgent, UNPASSED_STATES } from '../../contracts/jobs/job-state.ts';
import type { IBatch, IJob, IJobReport, IJobState } from '../../contracts/jobs/jobs.ts';
import type { ISchedule } from '../../contracts/jobs/schedules.ts';
import { formatCost } from '../../contracts/threads/spending-sums.ts';
import { connection } from '../state/connection.ts';
import { useControllerQuery } from '../state/queries.ts';
import { Choice, JobBadge, Remarks, timeText } from './parts.tsx';

const HOUR_MS = 3_600_000;
const PERIODS = [
  [12, 'Last 12 hours'],
  [24, 'Last day'],
  [168, 'Last week'],
  [720, 'Last 30 days'],
] as const;
const SHOWN_CARDS = 50;
/** A running job's time moves without any event. */
const REFRESH_MS = 10_000;
const LANES: [title: string, states: readonly IJobState[]][] = [
  ['To do', ['queued', 'blocked']],
  ['Under way', ['waiting', 'running', 'checking']],
  ['Did not pass', UNPASSED_STATES],
  ['Passed', ['passed']],
];

function JobCard({ job }: { job: IJob }): VNode {
  return (
    <li class="card">
      <p class="buttons">
        <a class="grow strong" href={href('jobs', job.id)}>
          {job.name}
        </a>{' '}
        <JobBadge job={job} />
      </p>
      <p class="muted">
        {nameAgent(job.agent)}
        {job.turns.length > 0 && ` · ${describeEffort(job)}`}
      </p>
      <Remarks job={job} />
    </li>
  );
}

function Lanes({ report: { jobs, counts } }: { report: IJobReport }): VNode {
  return (
    <div class="lanes">
      {LANES.map(([title, states]) => {
        const count = states.reduce((sum, state) => sum + (counts[state] ?? 0), 0);
        const shown = jobs.filter(({ state }) => states.includes(state)).slice(0, SHOWN_CARDS);
        return (
          <section key={title} class="stack tight" aria-label={title}>
            <h2>
              {title} <span class="muted">{count}</span>
            </h2>
            <ul class="stack tight cards">
              {shown.map((job) => (
                <JobCard key={job.id} job={job} />
              ))}
            </ul>
            {count > shown.length && <p class="muted">And {count - shown.length} more</p>}
          </section>
        );
      })}
    </div>
  );
}

function BatchRow({ batch: { id, name, kind, counts, spending, endedAt } }: { batch: IBatch }): VNode {
  const work = useWork();
  return (
    <li class="card">
      <div class="buttons">
        {kind === 'comparison' ? (
          <a class="strong" href={href('compare', id)}>
            Compare {name}
          </a>
        ) : (
          <b>{name}</b>
        )}
        <span class="grow muted">
          {describeCounts(counts)} · {formatCost(spending)}
        </span>
        {endedAt === null && (
          <Action work={work} act={() => connection.hq.jobs.cancelAll(id)} question={`Cancel every job of ${name}?`}>
            Cancel
          </Action>
        )}
      </div>
      <Problem message={work.error} />
    </li>
  );
}

function ScheduleRow({
  schedule: { id, name, title, cron, timeZone, nextAt, isPaused, last, hasService },
}: {
  schedule: ISchedule;
}): VNode {
  const work = useWork();
  const { schedules } = connection.hq;
  const isDue = !isPaused && nextAt !== null;
  return (
    <li class="card">
      <div class="buttons">
        <b>{name}</b>
        <span class="grow muted">
          {cron ? `${cron} (${timeZone})` : 'once'}
          {isDue && ` · next ${timeText(nextAt)}`}
        </span>
        {isPaused ? <Badge state="paused" /> : last && <Badge state={last.state} />}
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
      <Problem message={work.error ?? last?.problem ?? undefined} />
    </li>
  );
}

export function JobBoard(): VNode {
  const [hours, setHours] = useState<number>(24);
  const load = async (): Promise<{ report: IJobReport; batches: IBatch[]; schedules: ISchedule[] }> => {
    const { hq } = connection;
    const since = Date.now() - hours * HOUR_MS;
    const [report, { result }, schedules] = await Promise.all([
      hq.jobs.report({ since }),
      hq.request({ kind: 'batches' }),
      hq.schedules.list(),
    ]);
    return { report, schedules, batches: result.data.filter(({ endedAt }) => (endedAt ?? since) >= since) };
  };
  const query = useControllerQuery(String(hours), load, 'jobs');
  useInterval(query.reload, REFRESH_MS);
  return (
    <Page title="Jobs" isWide aside={<a href={href('jobs', 'new')}>New job</a>}>
      <div class="buttons">
        <Choice label="Period" value={hours} options={PERIODS} choose={setHours} />
        {query.value && (
          <span class="grow muted">
            {describeCounts(query.value.report.counts)} · {formatCost(query.value.report.spending)}
          </span>
        )}
      </div>
      <Loaded query={query} what="Reading jobs">
        {({ report, batches, schedules }) => (
          <>
            {report.undelivered.map(({ text, problem }) => (
              <Problem key={text} message={`A notice may not have arrived: "${text}" ${problem}`} />
            ))}
            {report.jobs.length > 0 ? (
              <Lanes report={report} />
            ) : (
              <Empty icon="board" title="No jobs in this time">
                <p>A job is a prompt with a check and limits, which goes on while nobody watches.</p>
                <code>jg-agent-hq run "Make the tests pass" --check "npm test"</code>
              </Empty>
            )}
            {batches.length > 0 && <h2>Batches and comparisons</h2>}
            <ul class="stack tight cards">
              {batches.map((batch) => (
                <BatchRow key={batch.id} batch={batch} />
              ))}
            </ul>
            {schedules.length > 0 && <h2>Schedules</h2>}
            <ul class="stack tight cards">
              {schedules.map((schedule) => (
                <ScheduleRow key={schedule.id} schedule={schedule} />
              ))}
            </ul>
          </>
        )}
      </Loaded>
    </Page>
  );
}

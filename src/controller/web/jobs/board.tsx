import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Empty, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import { describeCounts, UNPASSED_STATES } from '../../contracts/jobs/job-state.ts';
import type { IBatch, IJobReport, IJobState } from '../../contracts/jobs/jobs.ts';
import type { ISchedule } from '../../contracts/jobs/schedules.ts';
import { formatCost } from '../../contracts/threads/spending-sums.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery, usePolling } from '../state/queries.ts';
import { BatchRow, JobCard, ScheduleRow } from './cards.tsx';
import { Choice } from './parts.tsx';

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
            {count > shown.length && (
              <p class="muted">And {count - shown.length} more. A batch's page has all of its own.</p>
            )}
          </section>
        );
      })}
    </div>
  );
}

export function JobBoard(): VNode {
  const project = useProject();
  const [hours, setHours] = useState<number>(24);
  const load = async (): Promise<{ report: IJobReport; batches: IBatch[]; schedules: ISchedule[] }> => {
    const { hq } = project;
    const since = Date.now() - hours * HOUR_MS;
    const [report, { result }, schedules] = await Promise.all([
      hq.jobs.report({ since }),
      hq.request({ kind: 'batches' }),
      hq.schedules.list(),
    ]);
    return { report, schedules, batches: result.data.filter(({ endedAt }) => (endedAt ?? since) >= since) };
  };
  const query = useControllerQuery(String(hours), load, 'jobs');
  usePolling(query.reload, REFRESH_MS);
  return (
    <Page
      title="Jobs"
      isWide
      aside={
        <a class="button end" href={project.href('jobs', 'new')}>
          New job
        </a>
      }
    >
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
            {batches.length + schedules.length > 0 && (
              <ul class="stack tight cards" aria-label="Batches and schedules">
                {batches.map((batch) => (
                  <BatchRow key={batch.id} batch={batch} />
                ))}
                {schedules.map((schedule) => (
                  <ScheduleRow key={schedule.id} schedule={schedule} />
                ))}
              </ul>
            )}
            {report.jobs.length > 0 ? (
              <Lanes report={report} />
            ) : (
              <Empty icon="board" title="No jobs in this time">
                <p>A job is a prompt with a check and limits, which goes on while nobody watches.</p>
                <code>jg-agent-hq run "Make the tests pass" --check "npm test"</code>
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

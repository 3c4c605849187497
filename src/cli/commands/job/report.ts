// `report`.

import { nameAgent, stateLabel } from '../../../controller/contracts/jobs/job-state.ts';
import type { IJobReport, IJobState } from '../../../controller/contracts/jobs/jobs.ts';
import { addSpending, formatCost, NOTHING_SPENT } from '../../../controller/contracts/threads/spending-sums.ts';
import { formatDuration } from '../../../shared/base/time.ts';
import type { IInvocation } from '../../framework/index.ts';
import { oneLine, plain, printEnvelope, printText, wantsJson } from '../../framework/index.ts';
import { fromAnywhere, readEveryProject, wantsAll, wasUsedSince, withClient } from '../common/index.ts';
import { describeJobs, describeTotals, localMinute, remarksFor } from './describe.ts';
import { readSince } from './options.ts';

const DAY_MS = 86_400_000;

/** Makes text mean nothing in Markdown, or in a table's cell. */
function asMarkdown(text: string): string {
  return oneLine(text, 1000).replace(/[\\`*_[\]<>|~&@#!$]|:(?=\/\/)|(?<=www)\./gi, '\\$&');
}

function footnotes({ counts, jobs, undelivered }: IJobReport): string[] {
  const hidden = Object.values(counts).reduce((sum, count) => sum + count, 0) - jobs.length;
  return [
    ...(hidden > 0 ? [`${hidden} more are left out. "jg-agent-hq job list" has them all.`] : []),
    ...undelivered.map(({ text, problem }) => `A notice may not have arrived: "${text}" ${problem}`),
  ];
}

function toMarkdown(report: IJobReport): string {
  const row = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const rows = report.jobs.map((job) =>
    row([
      ...[
        job.name,
        stateLabel(job),
        nameAgent(job.agent),
        formatDuration(job.elapsedMs),
        formatCost(job.spending),
        remarksFor(job).join(' '),
      ].map(asMarkdown),
      job.nextCommand ? `\`${job.nextCommand}\`` : '',
    ]),
  );
  const head = ['Job', 'State', 'Agent', 'Time', 'Cost', 'Remarks', 'Next'];
  const grid = rows.length > 0 ? [[row(head), row(head.map(() => '---')), ...rows].join('\n')] : [];
  return [
    `# Jobs since ${localMinute(report.since)}`,
    asMarkdown(describeTotals(report)),
    ...grid,
    ...footnotes(report).map(asMarkdown),
  ].join('\n\n');
}

function toTable(report: IJobReport): string {
  const totals = `Since ${localMinute(report.since)}: ${describeTotals(report)}`;
  return [...(report.jobs.length > 0 ? [describeJobs(report.jobs), ''] : []), totals, ...footnotes(report)].join('\n');
}

type IReportValues = { since: string | undefined; format: 'table' | 'markdown' | 'json' | undefined; all: boolean };

/** One report of every project's jobs. Each job's name has its project in front, and its next command works from any folder. */
async function reportOfAll(invocation: IInvocation, since: number): Promise<IJobReport> {
  const { answers, unread } = await readEveryProject(
    invocation,
    (hq) => hq.jobs.report({ since }),
    (project) => wasUsedSince(project, since),
  );
  const counts: IJobReport['counts'] = {};
  for (const [state, count] of answers.flatMap(({ result }) => Object.entries(result.counts)) as [IJobState, number][])
    counts[state] = (counts[state] ?? 0) + count;
  const jobs = answers.flatMap(({ project, result }) =>
    result.jobs.map((job) => ({
      ...job,
      name: `${project.name}/${job.name}`,
      nextCommand: job.nextCommand && fromAnywhere(job.nextCommand, project),
    })),
  );
  const spending = answers
    .map(({ result }) => result.spending)
    .reduce(addSpending, { ...NOTHING_SPENT, isIncomplete: unread.length > 0 });
  return Object.assign(
    { since, counts, spending, jobs, undelivered: answers.flatMap(({ result }) => result.undelivered) },
    { unread },
  );
}

export async function report(invocation: IInvocation<IReportValues>): Promise<undefined> {
  const { format = wantsJson(invocation) ? 'json' : 'table' } = invocation.values;
  const since = readSince(invocation.values.since);
  const result = await (wantsAll(invocation)
    ? reportOfAll(invocation, since ?? Date.now() - DAY_MS)
    : withClient(invocation, (hq) => hq.jobs.report({ since })));
  return format === 'json'
    ? printEnvelope('report', result)
    : printText(`${plain(format === 'markdown' ? toMarkdown(result) : toTable(result))}\n`);
}

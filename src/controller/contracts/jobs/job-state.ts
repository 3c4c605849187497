// What a job's state means, and how it is worded. Nothing here loads zod.

import { formatDuration } from '../../../shared/base/time.ts';
import { formatCost, formatUsd, tokensOf } from '../threads/spending-sums.ts';
import type { IJob, IJobAgent, IJobCounts, IJobState, IJobTurn } from './jobs.ts';
import type { IJobLimits } from './options.ts';

const LISTED_DENIALS = 4;

/** The states of a job that has started and not ended. Each such job takes a place. */
export const ACTIVE_STATES: readonly IJobState[] = ['running', 'checking', 'waiting'];
export const OPEN_JOB_STATES: readonly IJobState[] = ['blocked', 'queued', ...ACTIVE_STATES];
export const UNPASSED_STATES: readonly IJobState[] = ['uncertain', 'failed', 'stopped', 'canceled', 'skipped'];

/**
 * Whether a job will do nothing more unless it is retried.
 *
 * @example
 * const unfinished = (await hq.jobs.list()).filter((job) => !hasJobEnded(job));
 */
export function hasJobEnded({ state }: Pick<IJob, 'state'>): boolean {
  return !OPEN_JOB_STATES.includes(state);
}

export function waitsForPerson({ state, resumesAt }: Pick<IJob, 'state' | 'resumesAt'>): boolean {
  return state === 'waiting' && resumesAt === null;
}

export function nameAgent({ provider, model, account }: IJobAgent): string {
  return `${provider}${model ? `/${model}` : ''}${account ? `@${account}` : ''}`;
}

/** A job that had no check has only been done. */
export function stateLabel({ state, checks }: Pick<IJob, 'state' | 'checks'>): string {
  return state === 'passed' && checks.length === 0 ? 'done' : state;
}

export function describeCounts(counts: IJobCounts): string {
  const order: IJobState[] = ['passed', ...UNPASSED_STATES, ...ACTIVE_STATES, 'queued', 'blocked'];
  return order.flatMap((state) => (counts[state] ? `${counts[state]} ${state}` : [])).join(', ') || 'no jobs';
}

export function describeEffort({ elapsedMs, spending }: Pick<IJob, 'elapsedMs' | 'spending'>): string {
  return `${formatDuration(elapsedMs)}, ${tokensOf(spending).toLocaleString('en')} tokens, ${formatCost(spending)}`;
}

export function describeKept(kept: IJob['kept']): string | null {
  const places = [
    kept?.branch && `Its work is on the branch ${kept.branch}.`,
    kept?.folder && `Its ignored files are in ${kept.folder}.`,
  ];
  return places.filter(Boolean).join(' ') || null;
}

/** What a reader of a job's result must know besides its state, a sentence each. */
export function remarksOn({ reason, checks, checkChanges, denials, turns, kept }: IJob): string[] {
  const changed = checkChanges?.map(({ path, status }) => `${path} (${status})`).join(', ');
  const cutOff = turns.filter(({ status }) => status === 'uncertain').length;
  return [
    reason,
    changed && `The agent changed what the check runs: ${changed}.`,
    checks.length > 0 && checkChanges === null && 'Whether the agent changed the tests was not recorded.',
    ...denials.slice(0, LISTED_DENIALS).map(({ title }) => `Denied: ${title}`),
    denials.length > LISTED_DENIALS && 'More calls were denied.',
    describeKept(kept),
    cutOff > 0 && `${cutOff === 1 ? 'A turn was' : `${cutOff} turns were`} cut off, with an uncertain outcome.`,
  ].filter((remark): remark is string => Boolean(remark));
}

/** Empty where there is no limit. */
export function describeLimits({ maxCost, maxTokens, timeLimitMs }: IJobLimits): string {
  return [
    maxCost && formatUsd(maxCost),
    maxTokens && `${maxTokens.toLocaleString('en')} tokens`,
    timeLimitMs && formatDuration(timeLimitMs),
  ]
    .filter(Boolean)
    .join(', ');
}

export function describeTurn({ purpose, isContinuation, agent, status, isCheckPassed }: IJobTurn): string {
  const what = isContinuation
    ? 'Go on'
    : { work: 'Do the work', mend: 'Mend the failed check', conflicts: 'Resolve conflicts' }[purpose];
  const check = isCheckPassed === null ? '' : `, and the check ${isCheckPassed ? 'passed' : 'failed'}`;
  return `${what}, on ${nameAgent(agent)}: ${status === 'unsent' ? 'not sent' : (status ?? 'under way')}${check}`;
}

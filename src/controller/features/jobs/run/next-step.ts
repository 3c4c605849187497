// Decides what a job does next, from its record alone. So after a crash it goes on exactly where it was.

import type { IErrorBody } from '../../../../shared/base/errors.ts';
import { nameAgent } from '../../../contracts/jobs/job-state.ts';
import type { IJobAgent, IJobTurn } from '../../../contracts/jobs/jobs.ts';
import { JOB_LIMITS } from '../../../contracts/limits.ts';
import { deadlineOf, explainLimit } from '../limits.ts';
import type { IEnding } from '../store/endings.ts';
import type { IAgentOption, IBatchRecord, IJobRecord } from '../store/records.ts';
import type { IJobWithBatch } from '../store/running.ts';

type INewTurn = Pick<IJobTurn, 'agent' | 'purpose' | 'isContinuation'>;

export type IStep =
  /** Sends the last turn unless the ledger has it already, and waits for its end. */
  | { kind: 'follow'; turn: IJobTurn }
  | { kind: 'add-turn'; turn: INewTurn }
  | { kind: 'bring-needs' }
  | { kind: 'check' }
  | { kind: 'wait-for-quota'; until: number; reason: string }
  | { kind: 'end'; ending: IEnding };

/** The failures after which another agent may take over. */
const AGENT_UNAVAILABLE: readonly string[] = ['JG_AGENT_HQ_QUOTA_EXHAUSTED', 'JG_AGENT_HQ_PROVIDER_SIGNED_OUT'];
/** The failures of an input that a stopping controller did not send. */
const CONTROLLER_STOPPED: readonly string[] = ['JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'JG_AGENT_HQ_THREAD_CLOSED'];
const FIRST_BACKOFF_MS = 2000;
/** The longest pause before a quota is tried again, and the pause where no reset time is known. */
const LONGEST_BACKOFF_MS = 15 * 60_000;

export function isSameAgent(a: IJobAgent, b: IJobAgent): boolean {
  return nameAgent(a) === nameAgent(b);
}

function lostItsAgent({ failure }: IJobTurn): boolean {
  return AGENT_UNAVAILABLE.includes(failure?.code ?? '');
}

function isCutOff({ status }: IJobTurn): boolean {
  return status === 'uncertain' || status === 'interrupted';
}

/** The job's agents, once its last turn has ended with this failure. */
export function agentsAfter({ turns, internal }: IJobRecord, failure: IErrorBody | null, now: number): IAgentOption[] {
  const last = turns.at(-1);
  if (!last || !failure || !AGENT_UNAVAILABLE.includes(failure.code)) return internal.agents;
  // A reset time that has passed, as by a clock that is a little off, must not use up the job's turns.
  const earlier = turns.slice(internal.base.turnCount, -1);
  const inARow = earlier
    .slice(earlier.findLastIndex((turn) => !lostItsAgent(turn)) + 1)
    .filter(({ agent }) => isSameAgent(agent, last.agent));
  const soonest = now + Math.min(FIRST_BACKOFF_MS * 4 ** inARow.length, LONGEST_BACKOFF_MS);
  const availableAt =
    failure.code === 'JG_AGENT_HQ_QUOTA_EXHAUSTED'
      ? Math.max(soonest, failure.resetsAt ?? now + LONGEST_BACKOFF_MS)
      : null;
  return internal.agents.map((agent) => (isSameAgent(agent, last.agent) ? { ...agent, availableAt } : agent));
}

function end(state: IEnding['state'], reason: string | null, failure: IErrorBody | null = null): IStep {
  return { kind: 'end', ending: { state, reason, failure } };
}

function describeUnavailable(agent: IAgentOption): string {
  if (agent.availableAt !== null) return `The quota of ${nameAgent(agent)} is used up.`;
  return `${nameAgent(agent)} is not signed in: "jg-agent-hq ${agent.account ? 'account list' : 'doctor'}" says how.`;
}

function addTurn({ job, batch }: IJobWithBatch, wanted: Omit<INewTurn, 'agent'>, now: number): IStep {
  const { agents, base, waitForQuota, stop } = job.internal;
  const reached = explainLimit(job, batch, now);
  if (stop || reached) return end(stop?.state ?? 'stopped', stop?.reason ?? reached);
  if (job.turns.length - base.turnCount >= JOB_LIMITS.turns)
    return end('stopped', `It has had ${JOB_LIMITS.turns} turns.`);
  const usable = agents.filter(({ availableAt = 0 }) => availableAt !== null && availableAt <= now);
  const chosen = usable.find((agent) => isSameAgent(agent, job.agent)) ?? usable[0];
  if (chosen)
    return {
      kind: 'add-turn',
      turn: { ...wanted, agent: { provider: chosen.provider, account: chosen.account, model: chosen.model } },
    };
  const resets = agents.flatMap(({ availableAt }) => availableAt ?? []);
  const reason = agents.map(describeUnavailable).join(' ');
  if (waitForQuota && resets.length > 0) return { kind: 'wait-for-quota', until: Math.min(...resets), reason };
  const failure = job.turns.at(-1)?.failure ?? null;
  return end('failed', agents.length > 1 || job.agent.account ? reason : (failure?.message ?? null), failure);
}

/** The step after a turn that did not complete. */
function afterUnfinished(subject: IJobWithBatch, last: IJobTurn, now: number): IStep {
  const { turns, internal } = subject.job;
  const { purpose, failure, status } = last;
  const ofRun = turns.slice(internal.base.turnCount);
  const isUnsent = status === 'unsent';
  const goesOn =
    isCutOff(last) || lostItsAgent(last) || (isUnsent && (!failure || CONTROLLER_STOPPED.includes(failure.code)));
  if (ofRun.length > 0 && !internal.stop) {
    if (!goesOn) return end('failed', failure?.message ?? 'Its turn failed.', failure);
    if (ofRun.filter(isCutOff).length > JOB_LIMITS.cutOffTurns)
      return end('uncertain', `Its agent was cut off more than ${JOB_LIMITS.cutOffTurns} times.`, failure);
  }
  return addTurn(subject, { purpose, isContinuation: !isUnsent || last.isContinuation }, now);
}

export function nextStep(subject: IJobWithBatch, now: number): IStep {
  const { job, batch } = subject;
  const { turns, needs, checks, retries, failedCheck, internal } = job;
  const { stop, base, hasNeeds } = internal;
  const last = turns.at(-1);
  if (last?.status === null) return { kind: 'follow', turn: last };
  if (last && last.status !== 'completed') return afterUnfinished(subject, last, now);
  if (!last || last.purpose === 'conflicts')
    return needs.length > 0 && !hasNeeds && !stop
      ? { kind: 'bring-needs' }
      : addTurn(subject, { purpose: 'work', isContinuation: false }, now);
  if (checks.length === 0 || last.isCheckPassed) return end('passed', null);
  // Work that was finished with the last of the money is still checked, since that costs nothing.
  if (last.isCheckPassed === null)
    return stop && mustHalt(job, batch, now) ? end(stop.state, stop.reason) : { kind: 'check' };
  const attempts = turns
    .slice(base.turnCount)
    .filter(({ purpose, status }) => purpose !== 'conflicts' && status === 'completed').length;
  if (attempts <= retries) return addTurn(subject, { purpose: 'mend', isContinuation: false }, now);
  return end('failed', `The check failed${attempts > 1 ? ` after ${attempts} attempts` : ''}: ${failedCheck?.command}`);
}

/** Whether a job that is to stop must also give up a check. */
export function mustHalt(job: IJobRecord, batch: IBatchRecord | null, now: number): boolean {
  return job.internal.stop?.state === 'canceled' || deadlineOf(job, batch) <= now;
}

/** The step for conflicts between the results that a job starts from. */
export function afterConflicts(subject: IJobWithBatch, files: string[], now: number): IStep {
  const { turns, needs, retries, internal } = subject.job;
  const attempts = turns.slice(internal.base.turnCount).filter(({ status }) => status === 'completed').length;
  if (attempts < needs.length + retries) return addTurn(subject, { purpose: 'conflicts', isContinuation: false }, now);
  return end('failed', `The results that it starts from still conflict in ${files.join(', ')}.`);
}

import { conflict, HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IPlanChangeKind, IPlanCommand } from '../../contracts/plans/commands.ts';
import type { IPlanBlocker } from '../../contracts/plans/records.ts';
import { isSameRevision } from '../../contracts/plans/revision.ts';
import type { ICheckoutEvidence, IOperatorEvent, IPlanCheckpoint } from '../../contracts/plans/values.ts';
import { claimsOf, listClaims } from './claims.ts';
import type { ICoordination } from './coordination.ts';
import { allProblems, type IContract } from './documents/contract.ts';
import { PlanInvalid } from './documents/problems.ts';
import type { ISequenceMilestone } from './documents/sequence.ts';
import { type IPlanReading, type IReadablePlan, requireReadable } from './reading.ts';
import { COMPLETED, closed, ruledOut, STALE_RECORD, STALE_REVISION } from './refusals.ts';
import { executionObjection } from './store/objections.ts';
import type { IGrant, IPlanView } from './store/records.ts';

const PLANNING_SKILL = 'jg-plan';

export type IDecisionKind = Exclude<IPlanChangeKind, 'write-recover'>;

export interface ICircumstances {
  reading: IPlanReading;
  view: IPlanView;
  /** A copy of the ledger's record of the plan's decisions, which this decision modifies. */
  next: ICoordination;
  event: IOperatorEvent;
  checkouts: ICheckoutEvidence[];
  runtimeEpoch: string;
}

/**
 * What a decision does besides being recorded: the milestone that it marks as done, and the permission that it gives to
 * carry out or edit the plan.
 */
export interface IVerdict {
  done?: ISequenceMilestone | undefined;
  grant?: IGrant;
}

/** Applies one kind of decision to the record in memory. It touches no file, and throws to refuse. */
type IDecider<Kind extends IDecisionKind> = (
  circumstances: ICircumstances,
  command: IPlanCommand<Kind>,
) => IVerdict | undefined;

function requireConforming(contract: IContract): void {
  const problems = allProblems(contract);
  if (problems.length > 0) throw new PlanInvalid(problems);
}

function requireNone({ assessment }: IReadablePlan, isExcused: (reason: IPlanBlocker['reason']) => boolean): void {
  const blocker = assessment.blockers.find(({ reason }) => !isExcused(reason));
  if (blocker) throw ruledOut(blocker);
}

function inventoryOf({ sequence }: IContract): IPlanCheckpoint['milestones'] {
  return (
    sequence?.milestones.flatMap(({ id, title, status, digest }) =>
      id && status ? { id, title, status, digest } : [],
    ) ?? null
  );
}

/** Reopens these milestones, so that their recorded evidence no longer counts. */
export function reopen({ completions }: ICoordination, milestoneIds: readonly (string | null)[]): void {
  const ids = new Set(milestoneIds);
  for (const completion of completions) if (ids.has(completion.milestoneId)) completion.isReopened = true;
}

function fixContract({ next, event }: ICircumstances, { contract, files }: IReadablePlan): void {
  const milestones = inventoryOf(contract);
  next.finalization = {
    event,
    revision: contract.revision,
    sha256: files['milestones.md']?.sha256 ?? null,
    milestones,
  };
  next.revising = null;
  reopen(next, milestones?.flatMap(({ id, status }) => (status === 'done' ? [] : id)) ?? []);
}

/** Finds the milestone to work on. A null ID is valid only for a plan without milestones, and means all of it. */
function select({ sequence }: IContract, milestoneId: string | null): ISequenceMilestone | undefined {
  if (Boolean(sequence) !== Boolean(milestoneId))
    throw invalidRequest(
      sequence ? 'The plan has milestones, so name them by their IDs.' : 'The plan has no milestones, so name none.',
    );
  const milestone = sequence?.milestones.find(({ id }) => id === milestoneId);
  if (sequence && !milestone) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `The plan has no milestone ${milestoneId}.`);
  return milestone;
}

function approve({ reading, next, event }: ICircumstances, { subject }: IPlanCommand<'approve'>): undefined {
  const plan = requireReadable(reading);
  const { contract } = plan;
  if (subject === 'sequence') {
    if (!contract.sequence) throw conflict('The plan has no milestones to approve.');
    requireConforming(contract);
    requireNone(plan, (reason) => reason === 'sequence-unapproved' || reason === 'done-without-evidence');
  } else if (contract.plan.problems.length > 0) throw new PlanInvalid(contract.plan.problems);
  next.approvals[subject] = { event, revision: contract.revision };
}

function finalize(circumstances: ICircumstances): undefined {
  const { reading, view, next } = circumstances;
  const plan = requireReadable(reading);
  requireConforming(plan.contract);
  requireNone(plan, (reason) => reason !== 'contract-changed');
  if (next.revising && view.record?.lease?.state === 'stopping')
    throw conflict("The plan's threads are still being stopped. Try again.");
  const [active] = next.revising ? view.activeThreads : [];
  if (active) throw conflict(`Thread ${active.name} is ${active.state}. Close it before the revision is finalized.`);
  fixContract(circumstances, plan);
}

function authorize(circumstances: ICircumstances, { mode, milestoneIds }: IPlanCommand<'authorize'>): IVerdict {
  const { reading, next, event, runtimeEpoch } = circumstances;
  const plan = requireReadable(reading);
  const { contract, assessment } = plan;
  requireConforming(contract);
  requireNone(plan, () => false);
  if (assessment.state === 'completed') throw ruledOut({ ...COMPLETED, message: 'The plan has been completed.' });
  const openIds = milestoneIds.length > 0 ? [...new Set(milestoneIds)] : [null];
  for (const id of openIds) {
    const milestone = select(contract, id);
    const message = `Milestone ${milestone?.ordinal} has been completed.`;
    if (assessment.completed.has(id)) throw ruledOut({ ...COMPLETED, message });
  }
  if (!assessment.isFinalized) fixContract(circumstances, plan);
  const { revision } = contract;
  next.authorization = {
    event,
    revision,
    mode,
    milestoneIds: openIds.flatMap((id) => id ?? []),
    runtimeEpoch,
    isRevoked: false,
  };
  return { grant: { gate: { authorizationId: event.id, revision, mode, openIds, completedIds: [] } } };
}

function revoke({ next }: ICircumstances, { authorizationId }: IPlanCommand<'revoke'>): undefined {
  if (authorizationId && next.authorization?.event.id !== authorizationId)
    throw conflict(`Authorization ${authorizationId} is not the plan's latest.`);
  if (next.authorization) next.authorization.isRevoked = true;
}

/**
 * Records a completion. It needs no authorization, so that evidence can be given for manual work, or for a milestone
 * that was only marked `done`.
 */
function complete(circumstances: ICircumstances, command: IPlanCommand<'complete'>): IVerdict {
  const { reading, view, next, event, checkouts } = circumstances;
  const { milestoneId, authorizationId, checks, expected: revision } = command;
  const plan = requireReadable(reading);
  const { contract, assessment } = plan;
  requireConforming(contract);
  requireNone(plan, (reason) => reason === 'done-without-evidence');
  const done = select(contract, milestoneId);
  if (assessment.completed.has(milestoneId)) throw ruledOut(COMPLETED);
  const objection = authorizationId && executionObjection(view.record, { authorizationId, milestoneId, revision });
  if (objection) throw closed(objection);
  if (!assessment.isFinalized) fixContract(circumstances, plan);
  const digests = {
    contractDigest: done?.digest ?? revision.planDigest,
    sharedDigest: contract.sequence?.sharedDigest ?? null,
  };
  next.completions.push({ event, milestoneId, revision, ...digests, checks, checkouts, isReopened: false });
  return { done };
}

function invoke({ next, event }: ICircumstances, began: IOperatorEvent, skill: string = PLANNING_SKILL): IVerdict {
  next.revising = { event: began, invocationId: event.id, skill };
  return {
    grant: {
      lease: {
        revisionId: began.id,
        invocationId: event.id,
        skill,
        state: 'stopping',
        detail: null,
        hasStarted: false,
      },
    },
  };
}

/**
 * Begins the revising of a plan, and records the state that it starts from. The files may already be edited, so that
 * state is the last finalized plan plus the progress since.
 */
function beginRevision(circumstances: ICircumstances, { skill }: IPlanCommand<'revision-begin'>): IVerdict {
  const { reading, next, event, checkouts } = circumstances;
  const { contract, assessment } = reading;
  const { finalization, revising, authorization } = next;
  if (revising)
    throw ruledOut({
      reason: 'revising',
      message: `Revision ${revising.event.id} is under way. Send revision-invoke, or finalize it.`,
    });
  const current = next.completions.filter(({ isReopened }) => !isReopened);
  const proved = new Set(current.map(({ milestoneId }) => milestoneId));
  const baseline =
    finalization && !assessment?.isFinalized
      ? finalization.milestones?.map((each) => (proved.has(each.id) ? { ...each, status: 'done' as const } : each))
      : contract && inventoryOf(contract);
  next.checkpoint = {
    revision: finalization?.revision ?? contract?.revision ?? null,
    milestones: baseline ?? null,
    completionIds: current.map((completion) => completion.event.id),
    checkouts,
  };
  if (authorization) authorization.isRevoked = true;
  return invoke(circumstances, event, skill);
}

function invokeAgain(circumstances: ICircumstances, { revisionId, skill }: IPlanCommand<'revision-invoke'>): IVerdict {
  const began = circumstances.next.revising?.event;
  if (!began || (revisionId ?? began.id) !== began.id) throw conflict('That revision is not under way.');
  return invoke(circumstances, began, skill);
}

/**
 * Accepts the decisions that `coordination.json` has and the ledger lacks. An approval keeps its author's name, and the
 * history records who accepted it.
 */
function acceptClaims(circumstances: ICircumstances): undefined {
  const { reading, next } = circumstances;
  const plan = requireReadable(reading);
  const claims = claimsOf(reading, next);
  if (listClaims(claims).length === 0) throw conflict('coordination.json has no decision to accept.');
  next.completions.push(...claims.completions);
  if (!claims.plan && !claims.sequence) return;
  requireConforming(plan.contract);
  if (!plan.assessment.isFinalized || next.revising) finalize(circumstances);
  next.approvals = { plan: claims.plan ?? next.approvals.plan, sequence: claims.sequence ?? next.approvals.sequence };
}

const DECIDERS: { [Kind in IDecisionKind]: IDecider<Kind> } = {
  register: ({ reading }) => void requireReadable(reading),
  approve,
  finalize,
  authorize,
  revoke,
  complete,
  'revision-begin': beginRevision,
  'revision-invoke': invokeAgain,
  'record-accept': acceptClaims,
  'record-reject': () => undefined,
};

export function decide(circumstances: ICircumstances, command: IPlanCommand<IDecisionKind>): IVerdict {
  const { reading, next, event } = circumstances;
  const expected = 'expected' in command ? command.expected : undefined;
  // A revocation skips the revision check, since stopping work is safe whatever the files now say.
  if (expected && command.kind !== 'revoke' && !isSameRevision(expected, requireReadable(reading).contract.revision))
    throw ruledOut(STALE_REVISION);
  const expectedRecord = 'expectedRecord' in command ? command.expectedRecord : undefined;
  if (expectedRecord && expectedRecord !== reading.files['coordination.json']?.sha256) throw ruledOut(STALE_RECORD);
  const verdict = (DECIDERS[command.kind] as IDecider<IDecisionKind>)(circumstances, command) ?? {};
  const kind = command.kind === 'approve' ? `approve-${command.subject}` : command.kind;
  next.history.push({ kind, event, revision: reading.contract?.revision ?? null });
  return verdict;
}

import { isDeepStrictEqual } from 'node:util';
import { invalidRequest } from '../../../../shared/base/errors.ts';
import { COLLABORATION_LIMITS } from '../../../contracts/limits.ts';
import type { IChangeResult, ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import { isRequestFinished } from '../../../contracts/tasks/request-state.ts';
import type { IArtifactReference, IPlanReference, IReach } from '../../../contracts/tasks/values.ts';
import { findThread } from '../../../core/store.ts';
import type { IAccess } from './access.ts';
import { notify, storeMessage } from './messages.ts';
import { excessOf, grantObjection, narrow, permissionsOf, workObjection } from './permissions.ts';
import { reserveTurn, saveRequest } from './readiness.ts';
import { collision, forbidden } from './refusals.ts';
import { GRANTS, type IRequestRecord, IS_UNFINISHED, MEMBERS, MESSAGES, REPORTS, REQUESTS, STREAMS } from './rows.ts';
import { messageSummary, requestSummary } from './views.ts';

type IPublication = ICollaborationCommand<'message-publish'>;
type IRequestFields = NonNullable<IPublication['request']>;

function checkShape({ messageKind, request, replyToMessageId, parentRequestId }: IPublication): void {
  if ((messageKind === 'request') !== Boolean(request))
    throw invalidRequest('request goes with the messageKind "request", and only with that.');
  if (messageKind === 'reply' && !replyToMessageId) throw invalidRequest('A reply needs replyToMessageId.');
  if (!request && parentRequestId) throw invalidRequest('parentRequestId goes only with a request.');
  if (!request) return;
  if (Boolean(request.targetAgentId) === Boolean(request.claimable))
    throw invalidRequest('A request has either a targetAgentId or claimable: true.');
  if (new Set([request.skill, request.grantId, request.grantRevision].map(Boolean)).size > 1)
    throw invalidRequest('skill, grantId and grantRevision go together.');
}

function checkReferences({ db, task }: IAccess, references: readonly IArtifactReference[]): void {
  for (const reference of references) {
    if (reference.kind === 'report' && REPORTS.require(db, task.id, reference.reportId).sha256 !== reference.sha256)
      throw collision(`Report ${reference.reportId} has another hash.`);
  }
}

/**
 * Requires that an agent which is working on a task request delegates only as part of that request, so that a child
 * cannot exceed its parent's limits.
 */
function checkParent({ invocation }: IAccess, parentRequestId: string | undefined): void {
  if (parentRequestId === invocation?.id) return;
  throw forbidden(
    invocation
      ? `You are working on request ${invocation.id}, so that must be the parentRequestId.`
      : 'Only the agent that is working on a request can publish a child of it.',
  );
}

/** A new task request's effects and scopes: those that were asked for, or else the most that everyone involved has. */
function reachOf(
  { db, task, permissions }: IAccess,
  { targetAgentId, grantId, effects, scopes }: IRequestFields,
): IReach {
  const limits = [
    targetAgentId && permissionsOf(task, MEMBERS.require(db, task.id, task.id, targetAgentId)),
    grantId && GRANTS.require(db, task.id, grantId),
  ];
  const most = limits.reduce<IReach>((reach, limit) => (limit ? narrow(reach, limit) : reach), permissions);
  const reach = { effects: effects ?? most.effects, scopes: scopes ?? most.scopes };
  const excess = excessOf(reach, permissions);
  if (excess) throw forbidden(`You do not have ${excess}, so you cannot pass it on.`);
  return reach;
}

/**
 * The plan of a new task request. A child has its parent's, and any other request has its task's, or one milestone of
 * that.
 */
function planOf({ task, invocation }: IAccess, fields: IRequestFields): IPlanReference | null {
  const inherited = invocation ? invocation.plan : task.plan;
  const plan = fields.plan ?? inherited;
  if (invocation && !isDeepStrictEqual(plan, inherited))
    throw forbidden("A child has its parent's plan, and no other.");
  if (inherited && !isDeepStrictEqual(plan, { ...inherited, milestoneId: inherited.milestoneId ?? plan?.milestoneId }))
    throw forbidden("The request's plan is not within the task's. task-plan-set changes that.");
  return plan;
}

/** Gives a task request to an agent, if that agent may have it. */
export function assign({ db, task }: IAccess, request: IRequestRecord, agentId: string): IRequestRecord {
  request.assigneeAgentId = agentId;
  const objection = workObjection(db, task, MEMBERS.get(db, task.id, agentId), request) ?? grantObjection(db, request);
  if (objection) throw forbidden(objection);
  const thread = findThread(db, agentId);
  if (thread?.state === 'failed') throw collision(`${thread.name} never started. ${thread.failure?.message}`);
  notify(db, task.id, request.id, agentId);
  return saveRequest(db, reserveTurn(request, { isAuthorized: false }));
}

function createRequest(
  access: IAccess,
  { id, streamId, summary }: IPublication,
  fields: IRequestFields,
): IRequestRecord {
  const { db, task, actor, invocation } = access;
  const {
    skill = null,
    grantId = null,
    grantRevision = null,
    targetReferences = [],
    returnStreamId = streamId,
  } = fields;
  const plan = planOf(access, fields);
  const reach = reachOf(access, fields);
  if (
    skill?.name === 'jg-execute' &&
    skill.mode === 'auto' &&
    !(['commit', 'push'] as const).every((each) => fields.effects?.includes(each))
  )
    throw forbidden('jg-execute in the mode auto commits and pushes, so its request must name both effects.');
  if (STREAMS.require(db, task.id, returnStreamId).isArchived) throw collision('The return stream is archived.');
  if (REQUESTS.count(db, `task_id = ? AND ${IS_UNFINISHED}`, task.id) >= COLLABORATION_LIMITS.unfinishedRequests)
    throw collision(`The task has ${COLLABORATION_LIMITS.unfinishedRequests} unfinished requests, which is the limit.`);
  checkReferences(access, targetReferences);
  const request: IRequestRecord = {
    ...{
      id,
      taskId: task.id,
      streamId,
      returnStreamId,
      summary,
      requester: actor,
      assigneeAgentId: null,
      state: 'open',
    },
    skill,
    grantId,
    grantRevision,
    arguments: fields.arguments ?? '',
    ...reach,
    plan,
    targetReferences,
    parentRequestId: invocation?.id ?? null,
    parentActionId: invocation?.currentActionId ?? null,
    dispatchBlockedReason: null,
    dispatchBlockedDetail: null,
    requiredAuthority: null,
    failureReason: null,
    pendingActionId: null,
    currentActionId: null,
    lastActionId: null,
    recoveryActionId: null,
    dispatchCount: 0,
    lastReportId: null,
    lastReplyId: null,
    childRequestIds: [],
    waitGeneration: 0,
    continuationActionId: null,
    createdAt: Date.now(),
    updatedAt: Date.now(),
    internal: {
      revision: 0,
      isAuthorized: false,
      hasStarted: false,
      isGivenUp: false,
      inputMessageId: null,
      carriedMessageIds: [],
      obstacle: null,
    },
  };
  if (fields.targetAgentId) return assign(access, request, fields.targetAgentId);
  const objection = grantObjection(db, request);
  if (objection) throw forbidden(objection);
  return saveRequest(db, request);
}

export function publish(access: IAccess, command: IPublication): IChangeResult<'message-publish'> {
  const { db, task, actor: author } = access;
  const { id, streamId, messageKind, summary, body, references = [], replyToMessageId = null } = command;
  checkShape(command);
  checkReferences(access, references);
  if (command.request) checkParent(access, command.parentRequestId);
  const answered = replyToMessageId === null ? undefined : MESSAGES.require(db, task.id, replyToMessageId);
  const asked = messageKind === 'reply' ? REQUESTS.find(db, replyToMessageId) : undefined;
  if (STREAMS.require(db, task.id, streamId).isArchived && (!asked || isRequestFinished(asked)))
    throw collision('The stream is archived, and takes only replies to unfinished requests.');
  const message = storeMessage(db, task, {
    id,
    streamId,
    messageKind,
    author,
    summary,
    body,
    references,
    replyToMessageId,
  });
  if (answered?.author.kind === 'agent' && !isDeepStrictEqual(answered.author, author))
    notify(db, task.id, id, answered.author.agentId);
  const request = command.request ? requestSummary(createRequest(access, command, command.request)) : null;
  return { message: messageSummary(message), request };
}

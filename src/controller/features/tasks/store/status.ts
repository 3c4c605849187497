import type { IErrorCode } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { COLLABORATION_LIMITS } from '../../../contracts/limits.ts';
import type { IPage } from '../../../contracts/primitives.ts';
import type { ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import type {
  IAgentIdentity,
  IInvocation,
  IPendingCounts,
  ITaskStatus,
  ITaskSummary,
} from '../../../contracts/tasks/records.ts';
import { type IPageRequest, IS_WORKSPACE_VISIBLE, requireThread, stageOfAction } from '../../../core/store.ts';
import { enter, type IAccess, invocationBlock, invocationOf } from './access.ts';
import { boundedPage, type IAsker } from './pages.ts';
import { forbidden } from './refusals.ts';
import { FANOUTS, GRANTS, type IRequestRecord, MEMBERS, NOTIFICATIONS, TASKS, unfinishedRequests } from './rows.ts';
import { memberSummary, publicRequest, taskSummary } from './views.ts';

/** The bytes that the list of tasks may take in a response to `identity-read`. */
const IDENTITY_TASK_BYTES = 16_384;

/** The parts of a task's status that only the controller's main thread knows, and passes to the store worker. */
export interface IRuntimeFacts {
  runtimeEpoch: string;
  fanoutFailure: IErrorCode | null;
  dispatchFailure: IErrorCode | null;
}

function countPending({ db, task, member }: IAccess, unfinished: readonly IRequestRecord[]): IPendingCounts {
  const own = member ? ['AND agent_id = ?', member.agentId] : [''];
  const assigned = unfinished.filter(({ assigneeAgentId: id }) => id !== null && (member?.agentId ?? id) === id);
  return {
    requests: assigned.length,
    claimable: unfinished.filter(({ state }) => state === 'open').length,
    unacknowledged: NOTIFICATIONS.count(
      db,
      `task_id = ? AND acknowledged_at IS NULL ${own[0]}`,
      task.id,
      ...own.slice(1),
    ),
  };
}

export function readStatus(access: IAccess, { fanoutFailure, dispatchFailure }: IRuntimeFacts): ITaskStatus {
  const { db, task } = access;
  const unfinished = unfinishedRequests(db, task.id);
  const isMoving = ({ state, dispatchBlockedReason }: IRequestRecord): boolean =>
    state === 'running' || (state === 'pending' && (dispatchBlockedReason ?? 'agent-busy') === 'agent-busy');
  // A canceled task request's turn still counts as running until its interrupt has taken effect.
  const sql = `SELECT current_action AS actionId FROM hq_request INDEXED BY hq_request_current
    WHERE current_action IS NOT NULL AND task_id = ?`;
  const stages = db.all<{ actionId: string }>(sql, task.id).map(({ actionId }) => stageOfAction(db, actionId));
  const isEnding = stages.includes('submitted') || stages.includes('running');
  return {
    task: taskSummary(task),
    pending: countPending(access, unfinished),
    isProgressing: isEnding || unfinished.some(isMoving),
    pendingFanouts: FANOUTS.count(db, 'task_id = ?', task.id),
    fanoutFailure,
    dispatchFailure,
  };
}

/** Lists an actor's tasks. While an agent works on a task request, it sees only that request's task. */
export function listTasks(asker: IAsker, command: IPageRequest, bytes?: number): IPage<ITaskSummary> {
  const { db, actor } = asker;
  const only = actor.kind === 'agent' ? (invocationOf(db, actor.agentId)?.taskId ?? null) : null;
  const sql = `SELECT position, record FROM hq_task
    WHERE ${actor.kind === 'host' ? 'owner = ?' : "key IN (SELECT task_id FROM hq_member WHERE agent_id = ? AND state != 'revoked')"}
    AND key = coalesce(?, key) AND ${IS_WORKSPACE_VISIBLE} AND position < ? ORDER BY position DESC LIMIT ?`;
  const who = actor.kind === 'host' ? actor.operatorRef : actor.agentId;
  const fetch = (before: number, count: number): { position: number; record: string }[] =>
    db.all(sql, who, only, before, count);
  return boundedPage(asker, command, fetch, ({ record }) => taskSummary(JSON.parse(record)), bytes);
}

function agentIdOf({ actor }: IAsker): string {
  if (actor.kind !== 'agent') throw forbidden('Only an agent can do that. Name one as the actor.');
  return actor.agentId;
}

/**
 * The task that an agent means when it names none: that of the task request it is working on, its only one, or its only
 * one that is not stopped.
 */
export function defaultTaskOf(db: IDatabase, agentId: string): string | null {
  const all = MEMBERS.where(db, "agent_id = ? AND state != 'revoked'", agentId).map(({ taskId }) => taskId);
  const [only, another] = all.length > 1 ? all.filter((id) => TASKS.get(db, id).state !== 'stopped') : all;
  const working = invocationOf(db, agentId)?.taskId;
  return working && all.includes(working) ? working : another ? null : (only ?? null);
}

export function readIdentity(
  asker: IAsker,
  command: ICollaborationCommand<'identity-read'>,
  { runtimeEpoch }: IRuntimeFacts,
): IAgentIdentity {
  const { db, actor } = asker;
  const { id: agentId, name, provider, nativeId, workspaceRoot } = requireThread(db, agentIdOf(asker));
  const taskId = command.taskId ?? defaultTaskOf(db, agentId);
  const access = taskId === null ? null : enter(db, actor, taskId);
  const request = access?.invocation;
  const unfinished = access ? unfinishedRequests(db, access.task.id) : [];
  const waits = unfinished.filter(
    ({ state, assigneeAgentId }) => state === 'waiting-children' && assigneeAgentId === agentId,
  );
  const { data: tasks, nextCursor } = listTasks(asker, command, IDENTITY_TASK_BYTES);
  return {
    identity: {
      agentId,
      name,
      provider,
      nativeId,
      runtimeEpoch,
      workspaceRoot,
      tasks,
      nextCursor,
      selectedTask: access && taskSummary(access.task),
      membership: access?.member ? memberSummary(db, access.member) : null,
      permissions: access?.permissions ?? null,
      invocation: request
        ? {
            requestId: request.id,
            actionId: request.currentActionId ?? '',
            summary: request.summary,
            blockedReason: invocationBlock(db, request),
          }
        : null,
    },
    pending: access && countPending(access, unfinished),
    waiting: {
      data: waits.slice(0, COLLABORATION_LIMITS.waitChildren).map(({ id, waitGeneration, childRequestIds }) => ({
        requestId: id,
        waitGeneration,
        childCount: childRequestIds.length,
      })),
      hasMore: waits.length > COLLABORATION_LIMITS.waitChildren,
    },
  };
}

export function readInvocation(asker: IAsker): IInvocation | null {
  const { db, actor } = asker;
  const agentId = agentIdOf(asker);
  const request = invocationOf(db, agentId);
  if (!request) return null;
  const { task, permissions } = enter(db, actor, request.taskId);
  return {
    task: taskSummary(task),
    request: publicRequest(request),
    agentId,
    actionId: request.currentActionId ?? '',
    grant: request.grantId === null ? null : GRANTS.get(db, request.grantId),
    permissions,
    blockedReason: invocationBlock(db, request),
  };
}

import { isDeepStrictEqual } from 'node:util';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { ICollaborationCommand, ICollaborationResult, IReadKind } from '../../../contracts/tasks/commands.ts';
import type { IActor } from '../../../contracts/tasks/values.ts';
import { enter, type IAccess, requireValidInvocation } from './access.ts';
import { searchMessages } from './messages.ts';
import { listRows } from './pages.ts';
import { forbidden } from './refusals.ts';
import { readReport } from './reports.ts';
import { GRANTS, MEMBERS, MESSAGES, NOTIFICATIONS, OPERATIONS, REQUESTS, STREAMS, SUBSCRIPTIONS } from './rows.ts';
import { type IRuntimeFacts, listTasks, readIdentity, readInvocation, readStatus } from './status.ts';
import { listStreams } from './streams.ts';
import { grantSummary, memberSummary, messageSummary, publicMember, publicRequest, requestSummary } from './views.ts';

type IScopedKind = Exclude<IReadKind, 'tasks-list' | 'identity-read' | 'invocation-read'>;
type IReader<Kind extends IScopedKind> = (
  access: IAccess,
  command: ICollaborationCommand<Kind>,
  facts: IRuntimeFacts,
) => ICollaborationResult<Kind>;

const READERS: { [Kind in IScopedKind]: IReader<Kind> } = {
  'task-read': ({ task }) => task,
  'task-status': (access, _command, facts) => readStatus(access, facts),
  'member-read': ({ db }, { taskId, agentId }) => publicMember(db, MEMBERS.require(db, taskId, taskId, agentId)),
  'members-list': (access, command) =>
    listRows(access, command, MEMBERS, { task_id: command.taskId }, (member) => memberSummary(access.db, member)),
  'streams-list': listStreams,
  'subscriptions-list': (access, command) => {
    const filters = { stream_id: STREAMS.require(access.db, command.taskId, command.streamId).id, is_subscribed: 1 };
    return listRows(access, command, SUBSCRIPTIONS, filters, (subscription) => subscription);
  },
  'grant-read': ({ db }, { taskId, grantId }) => GRANTS.require(db, taskId, grantId),
  'grants-list': (access, command) => listRows(access, command, GRANTS, { task_id: command.taskId }, grantSummary),
  'message-read': ({ db }, { taskId, messageId }) => MESSAGES.require(db, taskId, messageId),
  'messages-list': (access, command) => {
    const { taskId, streamId } = command;
    const filters = streamId ? { stream_id: STREAMS.require(access.db, taskId, streamId).id } : { task_id: taskId };
    return listRows(access, command, MESSAGES, filters, messageSummary);
  },
  'messages-search': searchMessages,
  'notifications-list': (access, command) => {
    const { taskId, agentId, isUnacknowledged } = command;
    if ((access.member?.agentId ?? agentId) !== agentId)
      throw forbidden("You cannot read another agent's notifications.");
    const filters = { task_id: taskId, agent_id: agentId, acknowledged_at: isUnacknowledged && null };
    return listRows(access, command, NOTIFICATIONS, filters, (notification) => ({
      ...notification,
      message: messageSummary(MESSAGES.get(access.db, notification.messageId)),
    }));
  },
  'request-read': ({ db }, { taskId, requestId }) => publicRequest(REQUESTS.require(db, taskId, requestId)),
  'requests-list': (access, command) => {
    const { taskId, state, assigneeAgentId, parentRequestId } = command;
    const filters = { task_id: taskId, state, assignee: assigneeAgentId, parent_id: parentRequestId };
    return listRows(access, command, REQUESTS, filters, requestSummary);
  },
  'report-read': readReport,
  'operation-read': ({ db, actor, member }, { taskId, operationId }) => {
    const operation = OPERATIONS.require(db, taskId, operationId);
    if (member && !isDeepStrictEqual(operation.actor, actor)) throw forbidden("You cannot read another's operation.");
    return operation;
  },
};

export interface ITaskQuery {
  actor: IActor;
  command: ICollaborationCommand<IReadKind>;
  facts: IRuntimeFacts;
}

export function read(db: IDatabase, { actor, command, facts }: ITaskQuery): ICollaborationResult<IReadKind> {
  if (command.kind === 'tasks-list') return listTasks({ db, actor }, command);
  if (command.kind === 'identity-read') return readIdentity({ db, actor }, command, facts);
  if (command.kind === 'invocation-read') return readInvocation({ db, actor });
  const access = enter(db, actor, command.taskId);
  requireValidInvocation(access);
  return (READERS[command.kind] as IReader<IScopedKind>)(access, command, facts);
}

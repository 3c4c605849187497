import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type {
  IGrant,
  IGrantSummary,
  IMember,
  IMemberSummary,
  IMessage,
  IMessageSummary,
  IRequestSummary,
  ITask,
  ITaskSummary,
  IWorkRequest,
} from '../../../contracts/tasks/records.ts';
import { findThread } from '../../../core/store.ts';
import type { IMemberRecord, IRequestRecord } from './rows.ts';

export function taskSummary({ policy: _policy, plan: _plan, ...summary }: ITask): ITaskSummary {
  return summary;
}

export function publicMember(db: IDatabase, member: IMemberRecord): IMember {
  const { name = '', provider = '' } = findThread(db, member.agentId) ?? {};
  return { ...member, name, provider };
}

export function memberSummary(db: IDatabase, member: IMemberRecord): IMemberSummary {
  const { permissions: _permissions, ...summary } = publicMember(db, member);
  return summary;
}

export function grantSummary({ id, taskId, skill, revision, isRevoked, createdAt }: IGrant): IGrantSummary {
  return { id, taskId, skill, revision, isRevoked, createdAt };
}

export function messageSummary({ body: _body, references: _references, ...summary }: IMessage): IMessageSummary {
  return summary;
}

export function publicRequest({ internal: _internal, ...request }: IRequestRecord): IWorkRequest {
  return request;
}

export function requestSummary(request: IRequestRecord): IRequestSummary {
  const { id, taskId, summary, requester, assigneeAgentId, parentRequestId, state, dispatchBlockedReason } = request;
  const { requiredAuthority, failureReason, lastReportId, lastReplyId, dispatchCount, createdAt, updatedAt } = request;
  return {
    id,
    taskId,
    summary,
    requester,
    assigneeAgentId,
    parentRequestId,
    state,
    dispatchBlockedReason,
    requiredAuthority,
    failureReason,
    lastReportId,
    lastReplyId,
    dispatchCount,
    createdAt,
    updatedAt,
  };
}

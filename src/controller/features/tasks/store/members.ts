import { isInsideAny } from '../../../../shared/node/files.ts';
import { COLLABORATION_LIMITS } from '../../../contracts/limits.ts';
import type { IChangeResult, ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import type { IMember } from '../../../contracts/tasks/records.ts';
import type { IPermissions } from '../../../contracts/tasks/values.ts';
import type { ISessionSettings } from '../../../contracts/threads/settings.ts';
import {
  admitThroughGates,
  appendEvent,
  denialsOf,
  type IAdmitting,
  type IEffect,
  type IThreadRecord,
  type IWorktreePlan,
  noteToolsChanged,
  requireThread,
} from '../../../core/store.ts';
import { type IAccess, requireAgent } from './access.ts';
import { updateEviction } from './eviction.ts';
import { cancel } from './outcomes.ts';
import { excessOf, policyPermissions, threadObjection } from './permissions.ts';
import { pendingOfAgent, review } from './readiness.ts';
import { checkRevision, collision, forbidden } from './refusals.ts';
import { type IMemberRecord, MEMBERS, REQUESTS, unfinishedRequests } from './rows.ts';
import { saveTask } from './tasks.ts';
import { publicMember } from './views.ts';

export type IPreparedSpawn = ICollaborationCommand<'agent-spawn'> & { worktreePlan?: IWorktreePlan | undefined };

function saveMember({ db, task }: IAccess, member: IMemberRecord): IMember {
  const { taskId, agentId, state } = MEMBERS.save(db, member);
  appendEvent(db, { type: 'member-updated', threadId: null, taskId, agentId, state }, task.workspaceRoot);
  noteToolsChanged(db, agentId);
  updateEviction(db, agentId);
  review(db, pendingOfAgent(db, agentId));
  return publicMember(db, member);
}

function checkPermissions({ task }: IAccess, permissions: IPermissions | null | undefined): void {
  const excess = permissions && excessOf(permissions, policyPermissions(task.policy));
  if (excess) throw forbidden(`The task's policy does not allow ${excess}.`);
}

function join(
  access: IAccess,
  fields: Pick<IMemberRecord, 'agentId' | 'role' | 'parentAgentId' | 'purpose' | 'permissions'>,
): IMember {
  const { db, task } = access;
  const objection = threadObjection(task, requireThread(db, fields.agentId));
  if (objection) throw forbidden(objection);
  if (MEMBERS.find(db, task.id, fields.agentId))
    throw collision(`Agent ${fields.agentId} has joined this task before.`);
  if (MEMBERS.count(db, 'task_id = ?', task.id) >= COLLABORATION_LIMITS.members)
    throw collision(`The task has ${COLLABORATION_LIMITS.members} members, which is the limit.`);
  return saveMember(access, { ...fields, taskId: task.id, state: 'active', revision: 1, createdAt: Date.now() });
}

export function addMember(
  access: IAccess,
  { agentId, role, permissions = null }: ICollaborationCommand<'member-add'>,
): IMember {
  checkPermissions(access, permissions);
  return join(access, { agentId, role, permissions, parentAgentId: null, purpose: null });
}

export function changeMember(
  access: IAccess,
  { agentId, expectedRevision }: { agentId: string; expectedRevision?: number | undefined },
  change: Partial<Pick<IMemberRecord, 'state' | 'permissions'>>,
): IMember {
  const member = MEMBERS.require(access.db, access.task.id, access.task.id, agentId);
  checkRevision('member', member, expectedRevision);
  checkPermissions(access, change.permissions);
  if (member.state === 'revoked') throw collision(`Agent ${agentId} has been revoked, which is final.`);
  return saveMember(access, { ...member, ...change, revision: member.revision + 1 });
}

export function revokeMember(
  access: IAccess,
  command: ICollaborationCommand<'member-revoke'>,
  effects: IEffect[],
): IMember {
  const { db, task, actor } = access;
  const member = changeMember(access, command, { state: 'revoked' });
  for (const { id, assigneeAgentId } of unfinishedRequests(db, task.id)) {
    if (assigneeAgentId === member.agentId)
      effects.push(...cancel(db, REQUESTS.get(db, id), actor, 'Its agent was revoked.'));
  }
  return member;
}

/**
 * The parent's permission mode and sandbox, which must confine its child too. One CLI's settings mean nothing to
 * another.
 */
function inheritedSettings(parent: IThreadRecord, provider: string): ISessionSettings {
  const { permissionMode, sandbox, nativeAgent } = parent.settings;
  const chosen = Object.entries({ permissionMode, sandbox, nativeAgent }).filter(([, value]) => value !== undefined);
  if (chosen[0] && provider !== parent.provider)
    throw forbidden(
      `Your ${chosen[0][0]} cannot be carried over to ${provider}, so you can spawn only ${parent.provider}.`,
    );
  return Object.fromEntries(chosen);
}

/**
 * Spawns an agent: counts it against the limit, creates its thread and makes it a member, all or none. The child gets
 * its parent's present permissions and denials.
 */
export function spawnAgent(
  access: IAccess,
  { id, provider, name, role = 'helper', purpose, workspaceRoot: chosen, worktreePlan }: IPreparedSpawn,
  digest: string,
  effects: IEffect[],
): IChangeResult<'agent-spawn'> {
  const { db, task, permissions } = access;
  const parent = requireThread(db, requireAgent(access).agentId);
  const workspaceRoot = chosen ?? parent.workspaceRoot;
  if (!permissions.canSpawn) throw forbidden('You may not spawn agents in this task.');
  if (
    !isInsideAny(
      permissions.scopes.map((scope) => scope.workspaceRoot),
      workspaceRoot,
    )
  )
    throw forbidden(`None of your scopes is in the workspace ${workspaceRoot}.`);
  if (task.spawnCount >= task.policy.spawnLimit)
    throw forbidden(
      `The task has used all of its ${task.policy.spawnLimit} spawns. Work with the members that it has.`,
    );
  const deny = denialsOf(parent);
  const rules = deny.length > 0 ? { deny } : undefined;
  const settings = inheritedSettings(parent, provider);
  const action: IAdmitting = {
    id,
    digest,
    command: {
      kind: 'thread-create',
      provider,
      account: parent.account,
      workspaceRoot,
      name,
      rules,
      settings,
      worktreePlan,
      isEvictable: true,
    },
  };
  const admitted = admitThroughGates(db, action);
  effects.push(...admitted.effects);
  saveTask(db, { ...task, spawnCount: task.spawnCount + 1 });
  const agentId = admitted.receipt.threadId ?? '';
  const member = join(access, { agentId, role, purpose, permissions, parentAgentId: parent.id });
  const { worktree } = requireThread(db, agentId);
  return { member, actionId: id, ...(worktree && { worktree: { path: worktree.path, branch: worktree.branch } }) };
}

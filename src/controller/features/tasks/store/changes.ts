import { isDeepStrictEqual } from 'node:util';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IChangeKind, IChangeResult, ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import type { IOperation } from '../../../contracts/tasks/records.ts';
import type { IActor } from '../../../contracts/tasks/values.ts';
import type { IEffect } from '../../../core/store.ts';
import { enter, type IAccess, requireAgent, requireHost, requireValidInvocation, requireWritable } from './access.ts';
import { changeGrant, checkTerms, createGrant } from './grants.ts';
import { addMember, changeMember, revokeMember, spawnAgent } from './members.ts';
import { acknowledge } from './messages.ts';
import { publish } from './publishing.ts';
import { pendingOfTask, review } from './readiness.ts';
import { collision } from './refusals.ts';
import { authorizeTurn, cancelRequest, claimRequest, giveInput, resolveRequest } from './requests.ts';
import { FANOUTS, MESSAGES, OPERATIONS, STREAMS } from './rows.ts';
import { advanceSubscription, createStream, setSubscription } from './streams.ts';
import { changeTask, createTask, resumeTask, stopTask } from './tasks.ts';
import { requestSummary } from './views.ts';

type IScopedKind = Exclude<IChangeKind, 'task-create'>;

/** Applies one kind of change. It adds to `effects` whatever is to be sent to a provider after the commit. */
type IChanger<Kind extends IScopedKind> = (
  access: IAccess,
  command: ICollaborationCommand<Kind>,
  effects: IEffect[],
  digest: string,
) => IChangeResult<Kind>;

/** The changes that an agent may make. All others are for the task's owner. */
const AGENT_KINDS: readonly IScopedKind[] = [
  'agent-spawn',
  'subscription-set',
  'subscription-advance',
  'message-publish',
  'message-acknowledge',
  'request-claim',
  'request-input',
  'request-cancel',
];

/** The changes that start no work, and so are allowed in a paused or stopped task. */
const ALWAYS_KINDS: readonly IScopedKind[] = [
  'subscription-advance',
  'message-acknowledge',
  'member-revoke',
  'fanout-recover',
];

const CHANGERS: { [Kind in IScopedKind]: IChanger<Kind> } = {
  'task-policy-set': (access, command) => changeTask(access, command, { policy: command.policy }),
  'task-plan-set': (access, command) => changeTask(access, command, { plan: command.plan }),
  'task-pause': (access, command) => changeTask(access, command, { state: 'paused' }),
  'task-resume': resumeTask,
  'task-stop': stopTask,
  'member-add': addMember,
  'member-permissions-set': (access, command) => changeMember(access, command, { permissions: command.permissions }),
  'member-pause': (access, command) => changeMember(access, command, { state: 'paused' }),
  'member-resume': (access, command) => changeMember(access, command, { state: 'active' }),
  'member-revoke': revokeMember,
  'agent-spawn': (access, command, effects, digest) => spawnAgent(access, command, digest, effects),
  'stream-create': createStream,
  'stream-archive': ({ db }, { taskId, streamId }) =>
    STREAMS.save(db, { ...STREAMS.require(db, taskId, streamId), isArchived: true }),
  'subscription-set': setSubscription,
  'subscription-advance': advanceSubscription,
  'grant-create': createGrant,
  'grant-update': (access, command) => changeGrant(access, command, checkTerms(access, command)),
  'grant-revoke': (access, command) => changeGrant(access, command, { isRevoked: true }),
  'message-publish': publish,
  'message-acknowledge': (access, { taskId, messageId }) =>
    acknowledge(access.db, taskId, requireAgent(access).agentId, messageId),
  'request-claim': (access, command) => requestSummary(claimRequest(access, command)),
  'request-dispatch': (access, command) => requestSummary(authorizeTurn(access, command)),
  'request-input': (access, command) => requestSummary(giveInput(access, command)),
  'request-resolve': (access, command) => requestSummary(resolveRequest(access, command)),
  'request-cancel': (access, command, effects) => requestSummary(cancelRequest(access, command, effects)),
  'fanout-recover': ({ db }, { taskId }) => {
    review(db, pendingOfTask(db, taskId), true);
    return { pendingFanouts: FANOUTS.count(db, 'task_id = ?', taskId) };
  },
};

export interface IChange {
  actor: IActor;
  command: ICollaborationCommand<IChangeKind>;
  digest: string;
}

/** The stored result of this same change, if it was made before. The actor must still have access to the task. */
export function findReplay(db: IDatabase, { actor, command, digest }: IChange): IOperation | null {
  const operation = OPERATIONS.find(db, command.id);
  if (!operation && !MESSAGES.find(db, command.id)) return null;
  if (operation?.digest !== digest || !isDeepStrictEqual(operation.actor, actor))
    throw collision(`The ID ${command.id} was already used for something else. Use a new ID.`);
  enter(db, actor, operation.taskId);
  return operation;
}

function apply(db: IDatabase, { actor, command, digest }: IChange, effects: IEffect[]): unknown {
  if (command.kind === 'task-create') return createTask(db, actor, command);
  const access = enter(db, actor, command.taskId);
  if (!AGENT_KINDS.includes(command.kind)) requireHost(access);
  if (!ALWAYS_KINDS.includes(command.kind)) requireWritable(access);
  requireValidInvocation(access);
  return (CHANGERS[command.kind] as IChanger<IScopedKind>)(access, command, effects, digest);
}

export function change(db: IDatabase, request: IChange): { operation: IOperation; effects: IEffect[] } {
  const { actor, command, digest } = request;
  const effects: IEffect[] = [];
  const replay = findReplay(db, request);
  if (replay) return { operation: replay, effects };
  const result = apply(db, request, effects);
  const { id, kind: commandKind } = command;
  const taskId = 'taskId' in command ? command.taskId : id;
  return {
    operation: OPERATIONS.save(db, { id, taskId, actor, commandKind, digest, result, createdAt: Date.now() }),
    effects,
  };
}

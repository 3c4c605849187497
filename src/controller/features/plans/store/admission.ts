import { isDeepStrictEqual } from 'node:util';
import { conflict, HqError } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IActionPlanContext, IExpectedPlan } from '../../../contracts/plans/values.ts';
import {
  findReceipt,
  findThreadByName,
  type IAdmitted,
  type IAdmitting,
  type IPreparedCommand,
  type IThreadRecord,
  receiptsAt,
  requireThread,
} from '../../../core/store.ts';
import { closed } from '../refusals.ts';
import { bindingObjection, guardObjection, scopeObjection } from './objections.ts';
import {
  findBinding,
  findPlan,
  type IBinding,
  type IGuard,
  type IInputScope,
  saveBinding,
  savePlan,
  scopeOf,
} from './records.ts';
import { liveThreads } from './threads.ts';

type IKind = IPreparedCommand['kind'];

const REOPENING_KINDS: readonly IKind[] = ['thread-resume', 'thread-recover'];
export const OPENING_KINDS: readonly IKind[] = ['thread-create', 'thread-adopt', 'thread-fork', ...REOPENING_KINDS];
export const INPUT_KINDS: readonly IKind[] = ['message', 'queue', 'steer'];

/** The fields of an action that decide whether a plan allows it. */
export interface IPlanAction {
  kind: IKind;
  /** The action's thread, or the source of a fork. */
  threadId: string | undefined;
  /** The name of a thread that a creation is to reuse. */
  reusedName: string | undefined;
  skill: string | undefined;
  /** The requested plan. Null explicitly requests none. */
  plan: IActionPlanContext | null | undefined;
  expected: IExpectedPlan | null | undefined;
  /**
   * Whether the action only reads, as the skill that assesses a plan does. It then needs the expected revision but no
   * authorization.
   */
  isAssessment: boolean;
}

export interface IResolution {
  /** The plan that the action's thread is bound to once the action is admitted. */
  binding: IBinding | null;
  /** The plan authorization, or the plan revision, that the action itself needs in order to run. */
  scope: IInputScope;
}

function bindingFor(db: IDatabase, context: IActionPlanContext): IBinding {
  const id = context.kind === 'execution' ? context.authorizationId : context.invocationId;
  const found = db.get<{ directory: string }>('SELECT directory FROM hq_plan_action WHERE id = ?', id);
  if (!found) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `No plan in this state root has the authority ${id}.`);
  return { directory: found.directory, context };
}

function guardFor({ expected }: IPlanAction, binding: IBinding | null): IGuard | null {
  if (expected === null && binding) throw conflict('expectedPlan is null, but the thread is bound to a plan.');
  if (!expected) return null;
  const { directory = binding?.directory, ...revision } = expected;
  if (!directory) throw conflict('The thread is bound to no plan, so expectedPlan needs a directory.');
  return { directory, revision };
}

function threadOf(db: IDatabase, { threadId, reusedName }: IPlanAction): IThreadRecord | undefined {
  return threadId ? requireThread(db, threadId) : reusedName ? findThreadByName(db, reusedName) : undefined;
}

/**
 * Whether the action may change which plan work the thread is bound to. An open thread that is bound to none may be
 * bound, but one that is bound must be closed and reopened.
 */
function mayRebind(kind: IKind, thread: IThreadRecord | undefined, old: IBinding | null): boolean {
  if (!thread || kind === 'thread-fork') return true;
  if (!old) return INPUT_KINDS.includes(kind) || OPENING_KINDS.includes(kind);
  return REOPENING_KINDS.includes(kind) && thread.state === 'closed';
}

/** Works out which plans an action concerns, without asking whether they allow it. */
export function resolveAction(db: IDatabase, action: IPlanAction): IResolution {
  const { kind, plan, isAssessment } = action;
  const thread = threadOf(db, action);
  const old = thread ? findBinding(db, thread.id) : null;
  const binding = plan === undefined ? old : plan && bindingFor(db, plan);
  const isNew = !isDeepStrictEqual(binding, old);
  if (isNew && !mayRebind(kind, thread, old))
    throw conflict(`Thread ${thread?.name} does not have that plan scope. Close it, then resume it with the scope.`);
  const needsAuthority = isNew || (INPUT_KINDS.includes(kind) && !isAssessment);
  return { binding, scope: { binding: needsAuthority ? binding : null, guard: guardFor(action, binding) } };
}

function checkPlanning(db: IDatabase, action: IPlanAction, binding: IBinding): void {
  const ownId = action.kind === 'thread-fork' ? undefined : threadOf(db, action)?.id;
  const rival = liveThreads(db, binding.directory).find(
    (each) => each.id !== ownId && isDeepStrictEqual(each.binding, binding),
  );
  if (rival) throw conflict(`Thread ${rival.name} is editing the plan. Close it first.`);
  const lease = findPlan(db, binding.directory)?.lease;
  if (lease && !lease.hasStarted && INPUT_KINDS.includes(action.kind) && action.skill !== lease.skill)
    throw conflict(`Planning starts with the skill ${lease.skill}. Send that first.`);
}

function checkQueue(db: IDatabase, threadId: string): void {
  for (const { id } of receiptsAt(db, threadId, 'queued')) {
    const objection = scopeObjection(db, scopeOf(db, threadId, id));
    if (objection)
      throw closed({
        ...objection,
        message: `Queued input ${id} cannot run. ${objection.message} Withdraw it with queue-cancel.`,
      });
  }
}

/** Throws unless the plans that an action concerns allow it, as they were last seen. */
export function checkAction(db: IDatabase, action: IPlanAction): IResolution {
  const { kind, threadId = '' } = action;
  const resolution = resolveAction(db, action);
  const { binding, scope } = resolution;
  const objection = scopeObjection(db, scope);
  if (objection) throw closed(objection);
  if (kind === 'queue-resume') checkQueue(db, threadId);
  const isWork = INPUT_KINDS.includes(kind) || OPENING_KINDS.includes(kind);
  if (isWork && binding?.context.kind === 'planning' && !bindingObjection(db, binding))
    checkPlanning(db, action, binding);
  return resolution;
}

/**
 * Checks a control action, which needs no authorization. Throws only if the thread's plan has changed since it was
 * bound.
 */
export function checkRevisionOfThread(db: IDatabase, threadId: string): void {
  const binding = findBinding(db, threadId);
  const objection = binding?.context.kind === 'execution' && guardObjection(db, { ...binding, ...binding.context });
  if (objection) throw closed(objection);
}

export function checkDelivery(db: IDatabase, { threadId, actionId }: { threadId: string; actionId: string }): void {
  const objection = scopeObjection(db, scopeOf(db, threadId, actionId));
  if (objection) throw closed(objection);
}

/** Checks the plan, and binds the thread to it, in the commit that admits an action. */
export function admitUnderPlan(db: IDatabase, admitting: IAdmitting, next: () => IAdmitted): IAdmitted {
  const action = admitting.clearances?.plans as IPlanAction | undefined;
  if (!action || findReceipt(db, admitting.id)) return next();
  const { binding, scope } = checkAction(db, action);
  const admitted = next();
  const threadId = admitted.receipt.threadId ?? '';
  if (!isDeepStrictEqual(binding, findBinding(db, threadId))) saveBinding(db, threadId, binding);
  if (!INPUT_KINDS.includes(action.kind) || !(scope.binding ?? scope.guard)) return admitted;
  db.run('INSERT INTO hq_plan_input VALUES (?, ?, ?)', admitting.id, threadId, JSON.stringify(scope));
  const record = scope.binding?.context.kind === 'planning' ? findPlan(db, scope.binding.directory) : null;
  if (record?.lease?.hasStarted === false) savePlan(db, { ...record, lease: { ...record.lease, hasStarted: true } });
  return admitted;
}

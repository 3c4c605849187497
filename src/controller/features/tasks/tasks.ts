import { randomUUID } from 'node:crypto';
import { settlesWithin } from '../../../shared/base/async.ts';
import type { IHandlers } from '../../contracts/commands.ts';
import type {
  IChangeKind,
  IChangeResult,
  ICollaborationCommand,
  ICollaborationResult,
} from '../../contracts/tasks/commands.ts';
import type { IOperation } from '../../contracts/tasks/records.ts';
import type { IActor } from '../../contracts/tasks/values.ts';
import type { IInboxPart } from '../../core/index.ts';
import { digestCommand, type IFeature, type IToolSet, waitForReceipt } from '../../core/index.ts';
import type { ISessionKey } from '../history/index.ts';
import { canonicalChange } from './canonical.ts';
import { Fanout } from './fanout.ts';
import { Scheduler } from './scheduler.ts';
import type { ITaskServices } from './services.ts';
import type { IPreparedSpawn } from './store/members.ts';
import { bindTools } from './tools/binding.ts';

/** How long `task-resume` waits for each of its two steps, so that it answers before a client gives up. */
const RESUME_STEP_MS = 15_000;

/** Tasks, their requests and the agent tools, as a feature of the controller. */
export class Tasks implements IFeature {
  readonly handlers: Pick<IHandlers, 'collaboration'> = {
    collaboration: ({ actor, command }) => this.#run(actor, command),
  };
  readonly tools: IToolSet;
  readonly #services: ITaskServices;
  readonly #scheduler: Scheduler;
  readonly #fanout: Fanout;

  constructor(services: ITaskServices) {
    this.#services = services;
    this.#scheduler = new Scheduler(services);
    this.#fanout = new Fanout(services);
    this.tools = bindTools(services, (actor, command) => this.#run(actor, command));
    services.history.onTerminalClosed((session) => this.#retry(session));
  }

  /**
   * Brings the task requests up to date after a restart. Every thread is closed at this point, so this starts no agent.
   */
  inbox(): Promise<IInboxPart> {
    return this.#services.store.call('readTaskInbox', undefined);
  }

  async start(): Promise<void> {
    const { store, bus } = this.#services;
    await bus.committed(store.call('followAllThreads', undefined));
    this.#fanout.recover();
  }

  /** Retries the task requests that were blocked because a terminal had this session open. */
  #retry(session: ISessionKey): void {
    const { store, bus, log } = this.#services;
    bus.committed(store.call('retrySession', session)).catch((error: unknown) => log('The store failed', error));
  }

  async close(): Promise<void> {
    await Promise.all([this.#fanout.stop(), this.#scheduler.drain()]);
  }

  async #run(actor: IActor, command: ICollaborationCommand): Promise<ICollaborationResult> {
    const { store, runtimeEpoch, threadEnvironments } = this.#services;
    if ('id' in command) {
      // An agent that is spawned has its parent's environment, however the parent's call reached us.
      const parentId = actor.kind === 'agent' ? actor.agentId : null;
      const operation = await threadEnvironments.asThread(parentId, () => this.#change(actor, command));
      return { kind: 'operation', operation } as ICollaborationResult;
    }
    const facts = { runtimeEpoch, fanoutFailure: this.#fanout.failure, dispatchFailure: this.#scheduler.failure };
    return store.call('readCollaboration', { actor, command, facts });
  }

  async #change(actor: IActor, given: ICollaborationCommand<IChangeKind>): Promise<IOperation> {
    const { store, dispatcher, history, registry, plans, allowedRoots } = this.#services;
    const digest = digestCommand(store.actionKey, given);
    const replay = await store.call('findReplay', { actor, command: given, digest });
    if (replay) return replay;
    const command = await canonicalChange(allowedRoots, given);
    for (const provider of 'policy' in command ? command.policy.providers : []) registry.check(provider);
    const plan = 'request' in command ? command.request?.plan : 'plan' in command ? command.plan : undefined;
    if (plan) await plans.checkReference(plan);
    const prepared = command.kind === 'agent-spawn' ? await this.#prepareSpawn(actor, command) : command;
    // First resolve any uncertain turn from history, so that its request gets the true outcome and is not failed as
    // lost.
    if (command.kind === 'task-resume') await settlesWithin(history.reconcile(), RESUME_STEP_MS);
    const { operation } = await dispatcher.transact(command.id, () =>
      store.call('changeCollaboration', { actor, command: prepared, digest }),
    );
    if (command.kind === 'task-resume') {
      const { reopenedAgentIds } = operation.result as IChangeResult<'task-resume'>;
      await settlesWithin(Promise.all(reopenedAgentIds.map((agentId) => this.#reopen(agentId))), RESUME_STEP_MS);
    } else if (command.kind === 'fanout-recover') {
      this.#fanout.recover();
      await this.#scheduler.recover();
    }
    return operation;
  }

  async #prepareSpawn(actor: IActor, command: ICollaborationCommand<'agent-spawn'>): Promise<IPreparedSpawn> {
    const { registry, worktrees } = this.#services;
    await registry.get(command.provider);
    // Only an agent may spawn another. The store refuses this command from any other actor.
    if (actor.kind !== 'agent') return command;
    const worktreePlan = await worktrees.planForChild(actor.agentId, command.workspaceRoot, command.worktree === true);
    return { ...command, worktreePlan };
  }

  /** Opens a member's thread again. If that fails, its requests stay blocked, and the other members go on. */
  async #reopen(threadId: string): Promise<void> {
    const { store, bus, dispatcher, threadEnvironments, log } = this.#services;
    const actionId = randomUUID();
    try {
      const { state, isEvictable } = await store.call('readThread', threadId);
      const kind = state === 'uncertain' ? 'thread-recover' : 'thread-resume';
      const operatorConfirmation = 'The owner resumed its task';
      const command = { kind, threadId, isEvictable, operatorConfirmation } as const;
      await threadEnvironments.asThread(threadId, () => dispatcher.submit({ id: actionId, command }));
      await waitForReceipt(bus, () => store.call('readReceipt', actionId), {
        kind: 'action-wait',
        actionId,
        until: 'settled',
      });
    } catch (error) {
      log(`Thread ${threadId} could not be reopened for its task`, error);
    }
  }
}

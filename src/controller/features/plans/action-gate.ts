import { conflict, hasErrorCode, invalidRequest } from '../../../shared/base/errors.ts';
import type { IJournalEvent, ILiveEvent } from '../../contracts/events/events.ts';
import { type IActionGate, type IGatedAction, type IPreparedCommand, resolveInside } from '../../core/index.ts';
import { progressChanges } from './changes.ts';
import type { IObservation, IWrite, PlanKeeper } from './keeper.ts';
import { requireReadable } from './reading.ts';
import { closed, writePending } from './refusals.ts';
import type { IPlanServices } from './services.ts';
import { INPUT_KINDS, type IPlanAction, OPENING_KINDS } from './store/admission.ts';
import { PlanWatcher } from './watcher.ts';

/** With `expectedPlan`, this skill only reads, and so may run after execution has ended. */
const ASSESSMENT_SKILL = 'jg-feedback';
const CONTROL_KINDS: readonly IPreparedCommand['kind'][] = ['reply', 'thread-rename'];

function isDecline(command: IPreparedCommand): boolean {
  const response = command.kind === 'reply' ? command.response : {};
  return Object.values(response).some((value) => value === 'decline' || value === 'cancel');
}

/** Rechecks a plan's files at each step of an input's delivery to its agent, and while its turn runs. */
export class PlanActionGate implements IActionGate {
  readonly #services: IPlanServices;
  readonly #keeper: PlanKeeper;
  readonly #watcher = new PlanWatcher((directory) => this.#inBackground(this.#keeper.observe(directory)));
  /**
   * False while no thread or input can be tied to a plan, which spares every turn three reads. A tie begins only with an
   * action that names a plan.
   */
  #mayHaveTies = true;

  constructor(services: IPlanServices, keeper: PlanKeeper) {
    this.#services = services;
    this.#keeper = keeper;
    services.bus.listen({ event: (event) => this.#follow(event), closed: () => this.#watcher.close() });
  }

  async start(): Promise<void> {
    this.#mayHaveTies = await this.#services.store.call('hasPlanTies', undefined);
  }

  async prepare(gated: IGatedAction, command: IPreparedCommand): Promise<{ plans: IPlanAction } | undefined> {
    const { store } = this.#services;
    const { kind } = command;
    // The new thread would go on with the plan's work, outside the plan's authorization.
    if (command.kind === 'thread-handoff' && (await this.#plansOf(command.threadId)).length > 0)
      throw conflict(
        'A thread that is bound to a plan cannot be handed off. Release it first, with "thread-resume --no-plan".',
      );
    const isControl = CONTROL_KINDS.includes(kind);
    if (!isControl && kind !== 'queue-resume' && !INPUT_KINDS.includes(kind) && !OPENING_KINDS.includes(kind)) {
      if (gated.plan !== undefined) throw invalidRequest(`The action ${kind} takes no plan.`);
      return undefined;
    }
    const action = await this.#describe(gated, command);
    this.#mayHaveTies ||= Boolean(action.plan ?? action.expected);
    if (!this.#mayHaveTies) return { plans: action };
    const { threadId = '' } = action;
    const { binding, scope } = await store.call('resolvePlanAction', action);
    const directories = new Set([scope.binding, scope.guard].flatMap((tie) => tie?.directory ?? []));
    if (INPUT_KINDS.includes(kind)) {
      for (const directory of directories) await this.#admitInput(directory, gated, action);
    } else if (kind === 'queue-resume') {
      await this.#observeAll(await store.call('plansOfThread', threadId));
    } else if (!isControl) {
      await this.#observeAll([...directories]);
    } else if (binding && (kind === 'reply' ? !isDecline(command) : action.plan)) {
      await this.#keeper.observe(binding.directory);
      await store.call('checkRevisionOfThread', threadId);
    }
    return { plans: action };
  }

  async beforeDelivery(threadId: string, actionId: string): Promise<void> {
    const directories = await this.#watch(threadId);
    if (directories.length === 0) return;
    await this.#observeAll(directories);
    await this.#services.store.call('checkPlanDelivery', { threadId, actionId });
  }

  async beforeNextInput(threadId: string): Promise<void> {
    const look = async (): Promise<void> => {
      for (const directory of await this.#plansOf(threadId)) await this.#keeper.observe(directory);
    };
    await this.#inBackground(look());
  }

  async #describe(
    { plan, command: given, isAssessment = false }: IGatedAction,
    command: IPreparedCommand,
  ): Promise<IPlanAction> {
    const claimed = 'expectedPlan' in given ? given.expectedPlan : undefined;
    const named = claimed?.directory;
    const expected = named
      ? { ...claimed, directory: await resolveInside(this.#services.allowedRoots, named, `plan ${named}`) }
      : claimed;
    const skill = 'input' in command ? command.input.skill?.name : undefined;
    return {
      kind: command.kind,
      threadId: 'threadId' in command ? command.threadId : undefined,
      reusedName: command.kind === 'thread-create' && command.ifExists === 'reuse' ? command.name : undefined,
      plan,
      expected,
      skill,
      isAssessment: Boolean(expected) && (isAssessment || skill === ASSESSMENT_SKILL),
    };
  }

  /**
   * Marks the input's milestone as begun in the plan's files, before the input is admitted. The ledger checks the
   * plan's authorization again in the commit that admits the input.
   */
  #admitInput(directory: string, { id, digest }: IGatedAction, action: IPlanAction): Promise<void> {
    return this.#keeper.change(directory, { id, digest }, async ({ reading }: IObservation): Promise<IWrite | null> => {
      const { binding } = (await this.#services.store.call('resolvePlanAction', action)).scope;
      if (binding?.directory !== directory) return null;
      await this.#services.store.call('checkPlanAction', action);
      if (binding.context.kind !== 'execution') return null;
      const update = progressChanges(requireReadable(reading), binding.context.milestoneId, Date.now());
      return update && { ...update, isPassing: true };
    });
  }

  async #observeAll(directories: readonly string[]): Promise<void> {
    for (const directory of directories) {
      const { pendingActionId } = (await this.#keeper.observe(directory)).view;
      if (pendingActionId) throw closed(writePending(pendingActionId));
    }
  }

  async #plansOf(threadId: string): Promise<string[]> {
    return this.#mayHaveTies ? this.#services.store.call('plansOfThread', threadId) : [];
  }

  async #watch(threadId: string): Promise<string[]> {
    const directories = await this.#plansOf(threadId);
    for (const directory of directories) this.#watcher.watch(threadId, directory);
    return directories;
  }

  #follow(event: IJournalEvent | ILiveEvent): void {
    const { threadId } = event;
    if (!threadId) return;
    if (event.type === 'turn-started' && event.actionId === null) void this.#inBackground(this.#checkOwnTurn(threadId));
    if (event.type === 'session-state-changed' && event.state !== 'running' && event.state !== 'waiting')
      this.#watcher.release(threadId);
  }

  async #checkOwnTurn(threadId: string): Promise<void> {
    const { store, transact } = this.#services;
    for (const directory of await this.#watch(threadId)) {
      await this.#keeper.observe(directory);
      await transact(directory, () => store.call('enforcePlan', directory));
    }
  }

  async #inBackground(work: Promise<unknown>): Promise<void> {
    await work.catch((error: unknown): void => {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING'))
        this.#services.log('A plan could not be checked', error);
    });
  }
}

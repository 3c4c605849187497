import { Lanes } from '../../../shared/base/async.ts';
import { conflict, hasErrorCode, type IErrorCode, toHqError } from '../../../shared/base/errors.ts';
import type { IBlockedReason } from '../../contracts/tasks/values.ts';
import type { IActionCommandOf } from '../../contracts/threads/actions.ts';
import type { IInput } from '../../contracts/threads/inputs.ts';
import type { ISubmission } from '../../core/index.ts';
import { publicSkill } from '../../providers/skills.ts';
import type { ITaskServices } from './services.ts';
import type { IDispatchPlan } from './store/dispatch.ts';
import { ENVELOPE_SCHEMA } from './store/envelope.ts';

/**
 * Sends the turn of each task request that the store finds ready. It is woken by commits, and keeps no queue of its
 * own.
 */
export class Scheduler {
  /** Set when a dispatch failed. The ready task requests then wait until `recover` is called. */
  failure: IErrorCode | null = null;
  readonly #services: ITaskServices;
  readonly #lanes = new Lanes();

  constructor(services: ITaskServices) {
    this.#services = services;
    services.bus.listen({
      event: (event): void => {
        if (event.type === 'request-updated' && event.isReady) this.#schedule(event.requestId);
      },
    });
  }

  async recover(): Promise<void> {
    this.failure = null;
    for (const { id } of await this.#services.store.call('readyRequests', undefined)) this.#schedule(id);
  }

  drain(): Promise<void> {
    return this.#lanes.drain();
  }

  #schedule(requestId: string): void {
    this.#lanes
      .run(requestId, () => this.#attempt(requestId))
      .catch((error: unknown): void => {
        this.failure = 'JG_AGENT_HQ_STORE_FAILED';
        this.#services.log(`Request ${requestId} could not be dispatched`, error);
        // A failed store cannot journal the failure, so anyone who waits on the task would wait for ever. Stop the
        // controller instead.
        if (hasErrorCode(error, 'JG_AGENT_HQ_STORE_FAILED')) this.#services.onFatal(error);
      });
  }

  async #attempt(requestId: string): Promise<void> {
    const { store, bus, dispatcher, history } = this.#services;
    const planned = await store.call('planDispatch', requestId);
    if (!planned) return;
    const { text: _text, ...plan } = planned;
    let reason: IBlockedReason = 'terminal-held';
    try {
      const { provider, nativeId } = await store.call('readThread', plan.agentId);
      await history.requireFree({ provider, nativeId: nativeId ?? '' }, 'input');
      reason = 'skill-unavailable';
      const input = await this.#inputOf(planned);
      reason = 'provider-unavailable';
      const command = {
        kind: 'message',
        threadId: plan.agentId,
        input,
        settings: { outputSchema: ENVELOPE_SCHEMA },
      } as const;
      await dispatcher.submit(await this.#underPlan(planned, command), (action) =>
        store.call('dispatch', { plan, action }),
      );
    } catch (error) {
      if (hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING')) return;
      if (hasErrorCode(error, 'JG_AGENT_HQ_STORE_FAILED')) throw error;
      // Record why the turn could not be sent. The store ignores this if the task request has changed meanwhile, and
      // that change triggers another dispatch if the request is ready.
      if (hasErrorCode(error, 'JG_AGENT_HQ_PLAN_CLOSED')) reason = 'plan-closed';
      const detail = toHqError(error).message;
      await bus.committed(store.call('obstruct', { requestId, revision: plan.revision, reason, detail }));
    }
  }

  /**
   * Ties a turn to its plan. A turn that only reads needs only the plan's revision, and any other needs an
   * authorization that the agent's thread already has.
   */
  async #underPlan(
    { actionId: id, agentId, planReference, isReadOnly }: IDispatchPlan,
    command: IActionCommandOf<'message'>,
  ): Promise<ISubmission> {
    if (!planReference) return { id, command };
    if (!isReadOnly) return { id, command, plan: await this.#services.plans.requireContext(agentId, planReference) };
    const { milestoneId: _milestone, ...expectedPlan } = planReference;
    return { id, command: { ...command, expectedPlan }, isAssessment: true };
  }

  /**
   * The input for a task request's turn. Its skill must exist exactly once under exactly that name, and plain text is
   * never sent in its place.
   */
  async #inputOf({ agentId, skill, text }: IDispatchPlan): Promise<IInput> {
    if (!skill) return { kind: 'text', text };
    const session = this.#services.dispatcher.sessions.get(agentId);
    const catalog = await session?.read((native, signal) => native.readSkills?.(signal));
    const [found, another] = catalog?.rows.filter(({ name }) => name === skill.name) ?? [];
    if (found?.isEnabled && !another) return { kind: 'skill', skillId: publicSkill(found).id, arguments: text };
    const problem = another ? 'several skills' : found ? 'disabled its skill' : 'no skill';
    throw conflict(`The agent has ${problem} named ${skill.name}. Correct that, then send skills-reload.`);
  }
}

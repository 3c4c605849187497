import { HqError } from '../../../../shared/base/errors.ts';
import type { IRules } from '../../../contracts/threads/settings.ts';
import type { IStore } from '../../store/client.ts';
import type { IGuardOperations } from '../ledger/guards.ts';

/** The rules for every thread. Allowances last as long as the controller, and denials until a person lifts them. */
export class ControllerRules {
  readonly #store: IStore<IGuardOperations>;
  #current: IRules;

  constructor(store: IStore<IGuardOperations>, { allow = [], deny = [], unmatched }: IRules = {}) {
    this.#store = store;
    this.#current = { allow, deny, ...(unmatched && { unmatched }) };
  }

  get current(): IRules {
    return this.#current;
  }

  /**
   * Stores the denials that this controller was started with, and loads those that earlier runs stored. Call it before
   * any thread opens.
   */
  async start(): Promise<void> {
    this.#current = { ...this.#current, deny: await this.#store.call('addDenials', this.#current.deny) };
  }

  async lift(rule: string): Promise<IRules> {
    const { deny = [] } = this.#current;
    if (!deny.includes(rule)) {
      const others = deny.length > 0 ? `It has: ${deny.join(', ')}.` : 'It has none.';
      throw new HqError('JG_AGENT_HQ_NOT_FOUND', `The controller has no denial "${rule}". ${others}`);
    }
    this.#current = { ...this.#current, deny: await this.#store.call('liftDenial', rule) };
    return this.#current;
  }
}

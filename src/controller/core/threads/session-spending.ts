// Prices what a session's turns spend, and asks the features whether a turn may go on spending.

import { z } from 'zod';
import { ignore } from '../../../shared/base/async.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { TokenUsageSchema } from '../../contracts/threads/receipts.ts';
import { CostSchema } from '../../contracts/threads/spending.ts';
import type { IModelSpending } from '../../providers/port-spending.ts';
import type { IEffectOf } from './ledger/effects.ts';
import type { IEvidence } from './ledger/evidence-types.ts';
import type { IModelCost } from './ledger/spending.ts';
import { withCost } from './prices.ts';
import type { IActionServices } from './services.ts';

export const ModelSpendingSchema = z.array(
  z.object({
    model: z.string().max(256).nullable(),
    usage: TokenUsageSchema.omit({ scope: true }),
    cost: CostSchema.optional(),
    requestCount: z.number().optional(),
  }),
);

/** How long a report of spending is held before it is stored, so that a short turn needs no commit of its own for it. */
const NOTE_DELAY_MS = 500;

export class SessionSpending {
  readonly #services: IActionServices;
  readonly #effect: IEffectOf<'open'>;
  readonly #env: IEnvironment;
  readonly #commit: (evidence: () => Promise<IEvidence>) => Promise<void>;
  #noted: Parameters<SessionSpending['note']> | undefined;

  constructor(
    services: IActionServices,
    effect: IEffectOf<'open'>,
    env: IEnvironment,
    commit: (evidence: () => Promise<IEvidence>) => Promise<void>,
  ) {
    this.#services = services;
    this.#effect = effect;
    this.#env = env;
    this.#commit = commit;
  }

  price(spending: IModelSpending[]): Promise<IModelCost[]> {
    const { config } = this.#services.hooks();
    const prices = spending.every(({ cost }) => cost)
      ? {}
      : config.pricesFor(this.#effect.place.workspaceRoot, this.#env);
    return Promise.all(spending.map((each) => withCost(each, prices)));
  }

  /** Records what a running turn has spent, a moment later. */
  note(turnId: string, actionId: string | null, reported: unknown): void {
    const save = (): void => {
      if (this.#noted) this.#save(...this.#noted).catch(ignore);
    };
    if (!this.#noted) setTimeout(save, NOTE_DELAY_MS).unref();
    this.#noted = [turnId, actionId, reported];
  }

  /** Forgets what `note` holds, since a later figure replaces it. */
  dropNote(): void {
    this.#noted = undefined;
  }

  /** Records what a running turn has spent, and returns why it must stop, if it must. Spending that cannot be checked stops it. */
  async check(turnId: string, actionId: string | null, reported: unknown): Promise<string | null> {
    try {
      await this.#save(turnId, actionId, reported);
      for (const gate of this.#services.hooks().gates) {
        const reason = await gate.beforeModelRequest?.(this.#effect.threadId);
        if (reason) return reason;
      }
      return null;
    } catch (error) {
      this.#services.log('Spending could not be checked', error);
      return 'Its spending could not be checked against the limit.';
    }
  }

  async #save(turnId: string, actionId: string | null, reported: unknown): Promise<void> {
    this.dropNote();
    const spending = ModelSpendingSchema.parse(reported);
    await this.#commit(async () => ({ kind: 'spent', turnId, actionId, models: await this.price(spending) }));
  }
}

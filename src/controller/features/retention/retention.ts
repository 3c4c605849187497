import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { settlesWithin } from '../../../shared/base/async.ts';
import { unlessMissing } from '../../../shared/node/files.ts';
import type { IHandlers } from '../../contracts/commands.ts';
import type { IPruneResult, IStorageUse } from '../../contracts/storage/storage.ts';
import type { ICore, IFeature, IPruneStep } from '../../core/index.ts';
import { statePaths } from '../../system/state-root.ts';
import type { IRetentionOperations } from './records.ts';

const JOURNAL_AGE_MS = 7 * 24 * 3_600_000;
const JOURNAL_EVENTS = 200_000;
const TRIM_EVERY_EVENTS = 1000;
/**
 * The time limit of a prune, which must answer before a client gives up. `READ_MS` limits the read of sizes for
 * `status`.
 */
const PRUNE_MS = 20_000;
const READ_MS = 1000;

export interface IRetentionServices extends ICore<IRetentionOperations> {
  journalEventLimit: number | undefined;
  /** Runs the `prune` hook of every feature. */
  pruneFeatures(before: number): Promise<unknown>;
}

function directoryBytes(directory: string): number {
  const names = unlessMissing(() => readdirSync(directory, { recursive: true, encoding: 'utf8' })) ?? [];
  const stats = names.map((name) => statSync(join(directory, name), { throwIfNoEntry: false }));
  return stats.reduce((sum, each) => sum + (each?.isFile() ? each.size : 0), 0);
}

/**
 * Repeats a pruning step until it is done or the deadline has passed. Returns which it was, and how much it removed.
 */
async function repeat(
  step: (after: number) => Promise<IPruneStep>,
  deadline: number = Number.POSITIVE_INFINITY,
): Promise<{ total: number; isComplete: boolean }> {
  let total = 0;
  let after: number | null = 0;
  do {
    const { count, next }: IPruneStep = await step(after);
    total += count;
    after = next;
  } while (after !== null && (total === 0 || performance.now() < deadline));
  return { total, isComplete: after === null };
}

/** Keeps the state root from growing without bound: the journal by itself, and results when it is asked to. */
export class Retention implements IFeature {
  readonly handlers: Pick<IHandlers, 'prune'> = {
    prune: async ({ olderThanMs }) => {
      const before = Date.now() - olderThanMs + 1;
      const [result] = await Promise.all([this.#pruneLedger(before), this.#services.pruneFeatures(before)]);
      return result;
    },
  };
  readonly #services: IRetentionServices;
  #trimmedAt = 0;

  constructor(services: IRetentionServices) {
    this.#services = services;
    services.bus.listen({
      event: (): void => {
        if (services.bus.head - this.#trimmedAt >= TRIM_EVERY_EVENTS) void this.#trimJournal();
      },
    });
  }

  start(): Promise<void> {
    return this.#trimJournal();
  }

  /** Drops the events that are too old or too many. It never rejects. */
  async #trimJournal(): Promise<void> {
    const { bus, log } = this.#services;
    this.#trimmedAt = bus.head;
    await this.#pruneEvents(Date.now() - JOURNAL_AGE_MS).catch((error: unknown) =>
      log('The journal could not be pruned', error),
    );
  }

  /** How much room the state root takes. Null when the store does not answer in time. */
  async use(): Promise<IStorageUse | null> {
    const { store, stateRoot } = this.#services;
    const reading = store.call('readStorageUse', undefined).catch(() => null);
    const found = (await settlesWithin(reading, READ_MS)) ? await reading : null;
    return found && { ...found, cacheBytes: directoryBytes(statePaths(stateRoot).cache) };
  }

  async #pruneLedger(before: number): Promise<IPruneResult> {
    const { store } = this.#services;
    const deadline = performance.now() + PRUNE_MS;
    const results = await repeat((after) => store.call('pruneResults', { before, after }), deadline);
    const approvals = await repeat((after) => store.call('pruneApprovals', { before, after }), deadline);
    const items = await repeat((after) => store.call('pruneKeptItems', { before, after }), deadline);
    const events = await this.#pruneEvents(before, deadline);
    const pages = await repeat(() => store.call('releasePages', undefined), deadline);
    const isComplete = [results, approvals, items, events, pages].every((each) => each.isComplete);
    return { resultCount: results.total, approvalCount: approvals.total, eventCount: events.total, isComplete };
  }

  #pruneEvents(before: number, deadline?: number): ReturnType<typeof repeat> {
    const { store, journalEventLimit: keepAtMost = JOURNAL_EVENTS } = this.#services;
    return repeat(() => store.call('pruneEvents', { before, keepAtMost }), deadline);
  }
}

import type { IUsage, IUsageWindow } from '../../contracts/catalog/accounts.ts';
import type { IProviderUsage, IProviderUsageWindow } from '../../providers/port-reads.ts';
import type { CatalogReader } from './reader.ts';

const FRESH_MS = 60_000;
const PERIODS: Partial<Record<number, IUsageWindow['period']>> = { 300: 'five-hour', 10080: 'seven-day' };

interface IMemory {
  last?: { usage: IProviderUsage; observedAt: number; reuseUntil: number } | undefined;
  /** Counts changes of account, so that a reading which began before one is thrown away. */
  account: number;
  /** Counts every change, so that a reading which began before one is not reused. */
  changes: number;
}

function publicWindow(window: IProviderUsageWindow): IUsageWindow {
  return {
    ...window,
    period: PERIODS[window.windowMinutes ?? 0] ?? 'other',
    remainingPercent: Math.max(0, 100 - window.usedPercent),
  };
}

function publicUsage(provider: string, last: IMemory['last'], hasRefreshFailed: boolean): IUsage {
  if (!last)
    return {
      provider,
      state: 'unavailable',
      observedAt: null,
      ordinaryUsageAllowed: null,
      windows: [],
      credits: null,
      resetCredits: null,
    };
  const {
    usage: { windows, isExhausted, ordinaryUsageAllowed, credits, resetCredits },
    observedAt,
  } = last;
  const now = Date.now();
  const isStale =
    hasRefreshFailed ||
    now - observedAt > FRESH_MS ||
    windows.some(({ resetsAt }) => resetsAt !== null && resetsAt <= now);
  const state =
    windows.length === 0 && !isExhausted ? 'unavailable' : isStale ? 'stale' : isExhausted ? 'exhausted' : 'available';
  return {
    provider,
    state,
    observedAt,
    ordinaryUsageAllowed,
    windows: windows.map(publicWindow),
    credits,
    resetCredits,
  };
}

/** Caches each account's last quota reading, and returns it marked stale when a fresh one fails. */
export class UsageReadings {
  readonly #reader: CatalogReader;
  readonly #memories = new Map<string, IMemory>();

  constructor(reader: CatalogReader) {
    this.#reader = reader;
    reader.services.registry.onUsageChanged = (provider: string, isNewAccount: boolean): void => {
      for (const [key, memory] of this.#memories) {
        if (!key.startsWith(`${provider} `)) continue;
        memory.changes++;
        memory.account += Number(isNewAccount);
        memory.last = isNewAccount ? undefined : memory.last && { ...memory.last, reuseUntil: 0 };
      }
    };
  }

  async read(id: string): Promise<IUsage> {
    if (!(await this.#reader.orNull(this.#reader.services.registry.get(id)))) return publicUsage(id, undefined, true);
    const key = this.#reader.services.registry.accountKeyOf(id);
    const memory = this.#memories.get(key) ?? { account: 0, changes: 0 };
    this.#memories.set(key, memory);
    if (Date.now() < (memory.last?.reuseUntil ?? 0)) return publicUsage(id, memory.last, false);
    const { account, changes } = memory;
    const reading = await this.#reader.orNull(
      this.#reader.fromProvider(id, `usage ${account}`, (provider, signal) =>
        provider.readUsage?.(signal).then((usage) => ({ usage, reuseMs: provider.usageReuseMs ?? 0 })),
      ),
    );
    if (reading && account === memory.account) {
      const observedAt = Date.now();
      memory.last = {
        usage: reading.usage,
        observedAt,
        reuseUntil: changes === memory.changes ? observedAt + reading.reuseMs : 0,
      };
    }
    return publicUsage(id, memory.last, !reading);
  }
}

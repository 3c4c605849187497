import type { IRules } from '../contracts/settings.ts';
import type { EventBus } from '../events/event-bus.ts';
import type { ILog } from '../platform/log.ts';
import type { ProviderRegistry } from '../providers/registry.ts';
import type { IStore } from '../store/client.ts';
import type { IStoreIdentity } from '../store/protocol.ts';
import type { ILedgerOperations } from './ledger/operations.ts';

/** What the runtime gives this feature. */
export interface IActionServices {
  store: IStore<ILedgerOperations> & IStoreIdentity;
  bus: EventBus;
  registry: ProviderRegistry;
  allowedRoots: readonly string[];
  runtimeEpoch: string;
  providerTimeoutMs: number;
  /** The rules for every thread of this controller. */
  rules: IRules;
  log: ILog;
  /** Evidence could not be committed, so the ledger no longer matches the world and the controller must stop. */
  onFatal(error: unknown): void;
}

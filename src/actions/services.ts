import type { IRules } from '../contracts/settings.ts';
import type { EventBus } from '../events/event-bus.ts';
import type { ILog } from '../platform/log.ts';
import type { IStoredSession } from '../providers/port-history.ts';
import type { ProviderRegistry } from '../providers/registry.ts';
import type { IStore } from '../store/client.ts';
import type { IStoreIdentity } from '../store/protocol.ts';
import type { ILedgerOperations } from './ledger/operations.ts';

/** `open` is to adopt or resume. `recover` may also take up a turn that is still running. */
export type ISessionUse = 'input' | 'open' | 'recover';

/** What actions need to know of the sessions that other clients have. Each method throws the reason for a refusal. */
export interface ISessionAccess {
  findAdoptable(session: { provider: string; nativeId: string; workspaceRoot: string }): Promise<IStoredSession>;
  requireFree(session: { provider: string; nativeId: string }, use: ISessionUse): Promise<void>;
}

/** What the runtime gives this feature. */
export interface IActionServices {
  store: IStore<ILedgerOperations> & IStoreIdentity;
  bus: EventBus;
  registry: ProviderRegistry;
  access: ISessionAccess;
  allowedRoots: readonly string[];
  runtimeEpoch: string;
  providerTimeoutMs: number;
  /** The rules for every thread of this controller. */
  rules: IRules;
  log: ILog;
  /** Evidence could not be committed, so the ledger no longer matches the world and the controller must stop. */
  onFatal(error: unknown): void;
}

import type { ILog } from '../../shared/node/log.ts';
import type { ISqliteDriver } from '../../shared/node/sqlite.ts';
import type { IOpenStore } from '../core/index.ts';
import type { ProviderRegistry } from '../providers/registry.ts';
import type { IAgentHqOptions } from './options.ts';
import type { IAllOperations } from './stores.ts';

/** The options and basic services that are set up first, and from which the core and the features are built. */
export interface IFoundation {
  stateRoot: string;
  runtimeEpoch: string;
  options: IAgentHqOptions;
  providerTimeoutMs: number;
  driver: ISqliteDriver;
  registry: ProviderRegistry;
  store: IOpenStore<IAllOperations>;
  log: ILog;
}

import type { ILog } from '../../shared/node/log.ts';
import type { ISqliteDriver } from '../../shared/node/sqlite.ts';
import type { IOpenStore } from '../core/index.ts';
import type { ProviderRegistry } from '../providers/registry.ts';
import type { IAgentHqOptions } from './options.ts';
import type { IAllOperations } from './stores.ts';

/** What exists before the core and the features do. */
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

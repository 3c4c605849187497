import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { ownCommand, workerUrl } from '../../shared/node/build.ts';
import { ensurePrivateDirectory } from '../../shared/node/files.ts';
import { createLog } from '../../shared/node/log.ts';
import { chooseDriver } from '../../shared/node/sqlite.ts';
import { openStore } from '../core/index.ts';
import { allFactories } from '../providers/built-in.ts';
import { Environments } from '../providers/environments.ts';
import { ProviderRegistry } from '../providers/registry.ts';
import { requirePerson } from '../system/agent-mark.ts';
import { type ISpawnOptions, spawnOwned } from '../system/owned-process.ts';
import { checkStateDisk } from '../system/state-disk.ts';
import { statePaths } from '../system/state-root.ts';
import type { IAgentHq } from './agent-hq.ts';
import { Callers } from './callers.ts';
import type { IFoundation } from './foundation.ts';
import { checkOptions, type IAgentHqOptions } from './options.ts';
import { takeOwnership } from './ownership.ts';
import { runController } from './run.ts';
import type { IAllOperations } from './stores.ts';

const PROVIDER_TIMEOUT_MS = 30_000;
/**
 * Starts a controller in this process. It also serves the state root's socket, so the CLI and `connect()` reach it.
 *
 * @example
 * const hq = await createAgentHq({ stateRoot, allowedRoots: [workspace], isPreviousRuntimeStopped });
 * const { result } = await hq.request({ kind: 'status' });
 * await hq.close();
 */
export async function createAgentHq(given: IAgentHqOptions): Promise<IAgentHq> {
  const options = checkOptions(given);
  // An agent may not start a controller: it could then choose the controller's rules, and the person's own agents would
  // descend from it.
  await requirePerson('start a controller', options.stateRoot, true);
  const [driver, callers] = await Promise.all([chooseDriver(options.sqliteDriver), Callers.create()]);
  const { providerTimeoutMs = PROVIDER_TIMEOUT_MS } = options;
  checkStateDisk(resolve(options.stateRoot));
  ensurePrivateDirectory(resolve(options.stateRoot));
  const stateRoot = realpathSync(options.stateRoot);
  const paths = statePaths(stateRoot);
  const runtimeEpoch = randomUUID();
  const log = createLog(paths.log);
  const registry = new ProviderRegistry(allFactories(options, options.providerFactories), {
    allowedRoots: options.allowedRoots,
    runtimeEpoch,
    stateRoot,
    hookCommand: [...ownCommand(), 'agent-hook', `--state-root=${stateRoot}`],
    cacheDirectory: paths.cache,
    timeoutMs: providerTimeoutMs,
    environments: new Environments(options.env, options.allowedRoots[0]),
    log,
    spawn: (spawnOptions: ISpawnOptions) => callers.track(spawnOwned(paths.processes, spawnOptions)),
  });

  const ownership = await takeOwnership(stateRoot, options.isPreviousRuntimeStopped);
  let store: IFoundation['store'] | undefined;
  try {
    store = await openStore<IAllOperations>(workerUrl('store-worker'), { stateRoot, driver });
    if (store.warning) log('The database was not as it had been left', store.warning);
    return await runController(
      { stateRoot, runtimeEpoch, options, providerTimeoutMs, driver, registry, store, log },
      ownership,
      callers,
    );
  } catch (error) {
    log('The controller could not start', error);
    await store?.close();
    ownership.release(false);
    throw error;
  }
}

import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { deferred, ignore, settlesWithin } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import { ownCommand, VERSION, workerUrl } from '../../shared/node/build.ts';
import { accountFingerprint, type IEnvironment } from '../../shared/node/environment.ts';
import { ensurePrivateDirectory } from '../../shared/node/files.ts';
import { createLog } from '../../shared/node/log.ts';
import { chooseDriver } from '../../shared/node/sqlite.ts';
import type { IBrowserAction, IBrowserDispatcher, IBrowserReceipt } from '../contracts/browser-actions/browser.ts';
import type { IHandlers, IHqResponse, IRequester } from '../contracts/commands.ts';
import { EventBus } from '../core/events/event-bus.ts';
import { openStore } from '../core/store/client.ts';
import { allFactories } from '../providers/built-in.ts';
import { Environments } from '../providers/environments.ts';
import { ProviderRegistry } from '../providers/registry.ts';
import { requirePerson } from '../system/agent-mark.ts';
import { trimMemoryWhenQuiet } from '../system/memory.ts';
import { endRecordedProcesses, type ISpawnOptions, spawnOwned } from '../system/owned-process.ts';
import { fromThisProcess } from '../system/request-origin.ts';
import { checkStateDisk } from '../system/state-disk.ts';
import { statePaths } from '../system/state-root.ts';
import { createCallerGuard } from './caller-guard.ts';
import { Callers } from './callers.ts';
import { createFeatures, type IFoundation, type IOperations } from './features.ts';
import { IdleExit } from './idle-exit.ts';
import { keepListening } from './keep-listening.ts';
import type { IStorageDescriptor, IStorageMaintenanceOperation } from './maintenance.ts';
import { checkOptions, type IAgentHqOptions } from './options.ts';
import { type IOwnership, takeOwnership } from './ownership.ts';
import { createRouter, type IRouter, isWatch } from './router.ts';
import { SocketServer } from './socket-server.ts';
import { WaitingLine } from './waiting-line.ts';

const PROVIDER_TIMEOUT_MS = 30_000;
/** At shutdown, how long clients get to read how their turns ended. */
const CLIENT_GRACE_MS = 250;
/** How long `stop` waits for the store to say what is being stopped. */
const BUSY_THREADS_MS = 1000;

export interface IAgentHq extends AsyncDisposable {
  /** The canonical path of the state root. */
  readonly stateRoot: string;
  /** Settles when the controller has stopped, for whatever reason. It rejects when the stop was not clean. */
  readonly closed: Promise<void>;
  readonly request: IRequester;
  /** For keeping your own tables in the controller's database. */
  readonly storage: IStorageDescriptor;
  /** Runs `operation` while the controller stays out of the database. It is refused while an agent is at work. */
  withStorageMaintenance<Value>(operation: IStorageMaintenanceOperation<Value>): Promise<Value>;
  /**
   * Records what an operator whom you have authenticated asks for, and then calls `execute`, at most once for an ID.
   *
   * @example
   * await hq.performBrowserAction(request, user.id, ({ command }, { nativeActionId: id }) =>
   *   command.kind === 'native' && hq.request({ kind: 'action', action: { id, command: command.command } }));
   */
  performBrowserAction(
    request: IBrowserAction,
    operatorId: string,
    execute: IBrowserDispatcher,
  ): Promise<IBrowserReceipt>;
  /** Null for an ID that is unknown, or another operator's. */
  readBrowserAction(id: string, operatorId: string): Promise<IBrowserReceipt | null>;
  /** Interrupts running turns, ends every agent process and releases the state root. Safe to repeat. */
  close(): Promise<void>;
}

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
  // An agent that started a controller would choose its rules, and be the parent of the person's own agents.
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
    store = await openStore<IOperations>(workerUrl('store-worker'), { stateRoot, driver });
    if (store.warning) log('The database was not as it had been left', store.warning);
    return await run(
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

async function run(foundation: IFoundation, ownership: IOwnership, callers: Callers): Promise<IAgentHq> {
  const { stateRoot, runtimeEpoch, options, driver, registry, store, log } = foundation;
  const { allowedRoots, idleExitMs } = options;
  const paths = statePaths(stateRoot);
  const areProcessesGone = await endRecordedProcesses(paths.processes);
  const bus = new EventBus(await store.call('beginRun', { allowedRoots, areProcessesGone }));
  const identity = {
    runtimeEpoch,
    ledgerId: store.ledgerId,
    pid: process.pid,
    version: VERSION,
    stateRoot,
    startedAt: Date.now(),
  };

  bus.listen({ event: trimMemoryWhenQuiet() });

  const closed = deferred();
  let state: 'running' | 'stopping' | 'stopped' = 'running';
  let fault: unknown;
  const shutDown = async (): Promise<void> => {
    if (maintenance.held) await maintenance.held;
    const haveProvidersStopped = await features.close();
    // Once the state root has been deleted, what is recorded there belongs to a successor.
    const isClean = (ownership.isLost() || (await endRecordedProcesses(paths.processes))) && haveProvidersStopped;
    await server.drain(CLIENT_GRACE_MS);
    bus.close();
    await server.close(CLIENT_GRACE_MS);
    state = 'stopped';
    await store.close();
    ownership.release(isClean && !fault);
    if (fault) throw fault;
    if (!isClean)
      throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', `A provider did not confirm that it stopped. See ${paths.log}.`);
  };
  const beginClosing = (): void => {
    if (state !== 'running') return;
    state = 'stopping';
    shutDown().then(closed.resolve, closed.reject);
  };
  const close = async (): Promise<void> => {
    maintenance.requireFree();
    beginClosing();
    return closed.promise;
  };
  const onFatal = (error: unknown): void => {
    if (fault || state === 'stopped') return;
    fault = error;
    log('The store failed, so the controller is stopping', error);
    beginClosing();
  };

  const features = createFeatures(foundation, bus, onFatal);
  const { maintenance, retention, captures, browserActions } = features;
  const line = new WaitingLine(bus);
  const handlers: IHandlers = {
    ...features.handlers,
    status: async () => ({
      ...identity,
      allowedRoots: [...allowedRoots],
      providers: registry.statuses(),
      rules: features.rules.current,
      storage: await retention.use(),
    }),
    'http-open': async ({ port }) => {
      if (options.openHttp) return options.openHttp(port);
      throw new HqError(
        'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE',
        'This controller runs inside another program, which serves no dashboard.',
      );
    },
    stop: async () => {
      const busy = store.call('listBusyThreads', undefined).catch(() => null);
      beginClosing();
      return { state: 'stopping', threads: (await settlesWithin(busy, BUSY_THREADS_MS)) ? await busy : null };
    },
    action: (request, signal) =>
      line.admit(request.action.id, async () => features.handlers.action(request, signal), signal),
  };
  const answer = createRouter(handlers, createCallerGuard(callers, foundation, features, handlers), log);
  const hasWork = async (): Promise<boolean> =>
    (await store.call('hasWork', undefined)) || captures.isBusy || browserActions.isBusy;
  const idleExit = idleExitMs === undefined ? undefined : new IdleExit(idleExitMs, bus, hasWork, beginClosing);
  const answerWhileOpen: IRouter = async (request: unknown, signal?: AbortSignal): Promise<IHqResponse> => {
    if (state === 'stopped') throw new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller has stopped.');
    // A snapshot that maintenance is waiting for must still be able to tell its caller how it ended.
    if (!captures.isAbout(request)) maintenance.requireFree();
    return isWatch(request) ? answer(request, signal) : maintenance.track(answer(request, signal));
  };
  const answerAndWatch = idleExit?.watch(answerWhileOpen) ?? answerWhileOpen;
  // A host's own request has no local client, even one that is made while another request is being served.
  const route = (request: unknown, signal?: AbortSignal, env?: IEnvironment): Promise<IHqResponse> =>
    registry.environments.as(env, () => answerAndWatch(request, signal));
  const server = new SocketServer(runtimeEpoch, route);

  try {
    const { socketPath } = ownership;
    await features.start();
    await server.listen(socketPath);
    keepListening(server, ownership, bus, log);
    await registry.keepSpares(options.warm ?? []);
    ownership.publish(
      {
        ...identity,
        socketPath,
        accountFingerprint: options.env && accountFingerprint(options.env, runtimeEpoch),
      },
      beginClosing,
    );
  } catch (error) {
    await features.close();
    bus.close();
    await server.close(0).catch(ignore);
    throw error;
  }
  void store.ended.then(onFatal);
  const asHost = async <Value>(work: () => Promise<Value>): Promise<Value> => {
    if (state === 'stopped') throw new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller has stopped.');
    maintenance.requireFree();
    return maintenance.trackWithRequests(work);
  };
  const describeStorage = (): IStorageDescriptor => ({
    databasePath: paths.database,
    schemaHash: store.schemaHash,
    reservedPrefix: 'hq_',
    driver,
    connectionSettings: { foreignKeys: true, busyTimeoutMs: 5000, journalMode: 'wal', synchronous: 'full' },
  });
  return {
    stateRoot,
    closed: closed.promise,
    request: ((request: unknown, signal?: AbortSignal) => fromThisProcess(() => route(request, signal))) as IRequester,
    get storage(): IStorageDescriptor {
      return describeStorage();
    },
    withStorageMaintenance: async <Value>(operation: IStorageMaintenanceOperation<Value>): Promise<Value> => {
      if (state !== 'running') throw new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller has stopped.');
      return maintenance.run(() => operation(describeStorage()));
    },
    performBrowserAction: (request, operatorId, execute) =>
      asHost(() => browserActions.perform(request, operatorId, execute)),
    readBrowserAction: (id, operatorId) => asHost(() => browserActions.read(id, operatorId)),
    close,
    [Symbol.asyncDispose]: close,
  };
}

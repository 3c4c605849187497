import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { Dispatcher } from '../actions/dispatcher.ts';
import { actionHandlers } from '../actions/handlers.ts';
import type { ILedgerOperations } from '../actions/ledger/operations.ts';
import type { IActionServices } from '../actions/services.ts';
import { catalogHandlers } from '../catalog/handlers.ts';
import { CatalogReader } from '../catalog/reader.ts';
import { Collaboration } from '../collaboration/collaboration.ts';
import type { ICollaborationOperations } from '../collaboration/store/operations.ts';
import type { IHandlers, IHqResponse, IRequester } from '../contracts/commands.ts';
import { HqError } from '../contracts/errors.ts';
import { EventBus } from '../events/event-bus.ts';
import { Plans } from '../plans/plans.ts';
import type { IPlanOperations } from '../plans/store/operations.ts';
import { deferred, ignore } from '../platform/async.ts';
import { VERSION, workerUrl } from '../platform/build.ts';
import { accountFingerprint } from '../platform/environment.ts';
import { ensurePrivateDirectory } from '../platform/files.ts';
import { createLog } from '../platform/log.ts';
import { trimMemoryWhenQuiet } from '../platform/memory.ts';
import { endRecordedProcesses, type ISpawnOptions, spawnOwned } from '../platform/owned-process.ts';
import { statePaths } from '../platform/state-root.ts';
import { builtInFactories } from '../providers/built-in.ts';
import { ProviderRegistry } from '../providers/registry.ts';
import type { ISessionOperations } from '../sessions/records.ts';
import { Sessions } from '../sessions/sessions.ts';
import { type IOpenStore, openStore } from '../store/client.ts';
import { IdleExit } from './idle-exit.ts';
import { checkOptions, type IAgentHqOptions } from './options.ts';
import { type IOwnership, takeOwnership } from './ownership.ts';
import { createRouter, type IRouter } from './router.ts';
import { SocketServer } from './socket-server.ts';

const PROVIDER_TIMEOUT_MS = 30_000;
/** At shutdown, how long clients get to read how their turns ended. */
const CLIENT_GRACE_MS = 250;

export interface IAgentHq extends AsyncDisposable {
  /** The canonical path of the state root. */
  readonly stateRoot: string;
  /** Settles when the controller has stopped, for whatever reason. It rejects when the stop was not clean. */
  readonly closed: Promise<void>;
  readonly request: IRequester;
  /** Interrupts running turns, ends every agent process and releases the state root. Safe to repeat. */
  close(): Promise<void>;
}

type IOperations = ILedgerOperations & ISessionOperations & IPlanOperations & ICollaborationOperations;

interface IFoundation {
  stateRoot: string;
  runtimeEpoch: string;
  options: IAgentHqOptions;
  registry: ProviderRegistry;
  ownership: IOwnership;
  store: IOpenStore<IOperations>;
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
  ensurePrivateDirectory(resolve(options.stateRoot));
  const stateRoot = realpathSync(options.stateRoot);
  const paths = statePaths(stateRoot);
  const runtimeEpoch = randomUUID();
  const registry = new ProviderRegistry([...builtInFactories(options), ...(options.providerFactories ?? [])], {
    allowedRoots: options.allowedRoots,
    runtimeEpoch,
    cacheDirectory: paths.cache,
    timeoutMs: options.providerTimeoutMs ?? PROVIDER_TIMEOUT_MS,
    env: options.env ?? process.env,
    log: createLog(paths.log),
    spawn: (spawnOptions: ISpawnOptions) => spawnOwned(paths.processes, spawnOptions),
  });

  const ownership = await takeOwnership(stateRoot, options.isPreviousRuntimeStopped);
  let store: IFoundation['store'] | undefined;
  try {
    store = await openStore<IOperations>(workerUrl('store-worker'), stateRoot);
    return await run({ stateRoot, runtimeEpoch, options, registry, ownership, store });
  } catch (error) {
    createLog(paths.log)('The controller could not start', error);
    await store?.close();
    ownership.release(false);
    throw error;
  }
}

async function run({ stateRoot, runtimeEpoch, options, registry, ownership, store }: IFoundation): Promise<IAgentHq> {
  const { allowedRoots, providerTimeoutMs = PROVIDER_TIMEOUT_MS, idleExitMs } = options;
  const paths = statePaths(stateRoot);
  const log = createLog(paths.log);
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
    await Promise.all([dispatcher.shutDown(), sessions.close()]);
    const haveProvidersStopped = await registry.close();
    await Promise.all([collaboration.close(), plans.close()]);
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
  const close = (): Promise<void> => {
    beginClosing();
    return closed.promise;
  };
  const onFatal = (error: unknown): void => {
    if (fault || state === 'stopped') return;
    fault = error;
    log('The store failed, so the controller is stopping', error);
    beginClosing();
  };

  const services = { store, bus, registry, allowedRoots, providerTimeoutMs, log };
  const sessions = new Sessions(services);
  const plans: Plans = new Plans({
    ...{ ...services, runtimeEpoch, stateRoot },
    coordinationRoot: options.coordinationRoot ?? stateRoot,
    env: options.env ?? process.env,
    transact: (lane, commit) => dispatcher.transact(lane, commit),
  });
  const wiring: IActionServices = {
    ...services,
    access: sessions,
    gate: plans.gate,
    rules: options.rules ?? {},
    runtimeEpoch,
    onFatal,
  };
  const dispatcher = new Dispatcher(wiring);
  const collaboration = new Collaboration({ ...services, runtimeEpoch, stateRoot, dispatcher, sessions, plans });
  if (options.agentTools ?? true) registry.agentToolsFor = (provider) => collaboration.toolsFor(provider);
  const handlers: IHandlers = {
    ...collaboration.handlers,
    ...plans.handlers,
    ...actionHandlers(dispatcher, wiring),
    ...catalogHandlers(new CatalogReader(wiring, dispatcher.sessions)),
    ...sessions.handlers,
    status: async () => ({ ...identity, allowedRoots: [...allowedRoots], providers: registry.statuses() }),
    stop: async () => {
      beginClosing();
      return { state: 'stopping' };
    },
  };
  const answer = createRouter(handlers, log);
  const hasWork = (): Promise<boolean> => store.call('hasWork', undefined);
  const idleExit = idleExitMs === undefined ? undefined : new IdleExit(idleExitMs, bus, hasWork, beginClosing);
  const answerWhileOpen: IRouter = async (request: unknown, signal?: AbortSignal): Promise<IHqResponse> => {
    if (state === 'stopped') throw new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller has stopped.');
    return answer(request, signal);
  };
  const route = idleExit?.watch(answerWhileOpen) ?? answerWhileOpen;
  const server = new SocketServer(runtimeEpoch, route);

  try {
    const { socketPath } = ownership;
    await plans.start();
    await sessions.start(dispatcher, (session) => collaboration.terminalClosed(session));
    await collaboration.start();
    await server.listen(socketPath);
    ownership.publish(
      {
        ...identity,
        socketPath,
        accountFingerprint: accountFingerprint(options.env ?? process.env, runtimeEpoch),
      },
      beginClosing,
    );
  } catch (error) {
    await Promise.all([sessions.close(), registry.close(), collaboration.close()]);
    bus.close();
    await server.close(0).catch(ignore);
    throw error;
  }
  void store.ended.then(onFatal);
  return { stateRoot, closed: closed.promise, request: route as IRequester, close, [Symbol.asyncDispose]: close };
}

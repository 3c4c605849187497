import { deferred, ignore, settlesWithin } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import { VERSION } from '../../shared/node/build.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { accountFingerprint } from '../../shared/node/environment.ts';
import type { IHandlers, IHqResponse, IRequester } from '../contracts/commands.ts';
import { EventBus } from '../core/index.ts';
import { trimMemoryWhenQuiet } from '../system/memory.ts';
import { endRecordedProcesses } from '../system/process-record.ts';
import { fromThisProcess } from '../system/request-origin.ts';
import { statePaths } from '../system/state-root.ts';
import type { IAgentHq } from './agent-hq.ts';
import { assemble } from './assembly.ts';
import { createCallerGuard } from './caller-guard.ts';
import type { Callers } from './callers.ts';
import type { IFoundation } from './foundation.ts';
import { IdleExit } from './idle-exit.ts';
import { keepListening } from './keep-listening.ts';
import type { IStorageDescriptor, IStorageMaintenanceOperation } from './maintenance.ts';
import { createOwnRequester } from './own-requester.ts';
import type { IOwnership } from './ownership.ts';
import type { IRouter } from './router.ts';
import { createRouter, isWatch } from './router.ts';
import { SocketServer } from './socket-server.ts';
import { WaitingLine } from './waiting-line.ts';

/** At shutdown, how long clients get to read how their turns ended. */
const CLIENT_GRACE_MS = 250;

/** How long `stop` waits for the store to say what is being stopped. */
const BUSY_THREADS_MS = 1000;

/** Serves a state root that this process owns and whose store is open, until the controller is closed. */
export async function runController(
  foundation: IFoundation,
  ownership: IOwnership,
  callers: Callers,
): Promise<IAgentHq> {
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
    const haveProvidersStopped = await assembly.close();
    // If the state root was deleted, any process records there now belong to a later controller, and are left alone.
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

  const serving = deferred<IRequester>();
  serving.promise.catch(ignore);
  const assembly = assemble(foundation, bus, serving.promise, onFatal);
  const { core, maintenance } = assembly;
  const { retention, snapshots, browserActions } = assembly.features;
  const line = new WaitingLine(bus);
  const handlers: IHandlers = {
    ...assembly.handlers,
    status: async () => ({
      ...identity,
      allowedRoots: [...allowedRoots],
      providers: registry.statuses(),
      rules: core.rules.current,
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
      line.admit(request.action.id, async () => assembly.handlers.action(request, signal), signal),
  };
  const answer = createRouter(handlers, createCallerGuard(callers, core, handlers), core);
  const idleExit = idleExitMs === undefined ? undefined : new IdleExit(idleExitMs, bus, assembly.hasWork, beginClosing);
  const answerWhileOpen: IRouter = async (request: unknown, signal?: AbortSignal): Promise<IHqResponse> => {
    if (state === 'stopped') throw new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller has stopped.');
    // Requests about a snapshot are let through during maintenance, so that a snapshot that maintenance is waiting for
    // can still tell its caller how it ended.
    if (!snapshots.isAbout(request)) maintenance.requireFree();
    return isWatch(request) ? answer(request, signal) : maintenance.track(answer(request, signal));
  };
  const answerAndWatch = idleExit?.watch(answerWhileOpen) ?? answerWhileOpen;
  // A host's own request has no local client, even one that is made while another request is being served.
  const route = (request: unknown, signal?: AbortSignal, env?: IEnvironment): Promise<IHqResponse> =>
    registry.environments.as(env, () => answerAndWatch(request, signal));
  const server = new SocketServer(runtimeEpoch, route);

  try {
    const { socketPath } = ownership;
    await assembly.start();
    await server.listen(socketPath);
    keepListening(server, ownership, bus, log);
    await registry.keepSpares(options.warm ?? []);
    ownership.publish(
      {
        ...identity,
        socketPath,
        accountFingerprint: options.env && accountFingerprint(options.env, runtimeEpoch),
      },
      log,
      beginClosing,
    );
  } catch (error) {
    serving.reject(error);
    await assembly.close();
    bus.close();
    await server.close(0).catch(ignore);
    throw error;
  }
  void store.ended.then(onFatal);
  serving.resolve(createOwnRequester(handlers, core, maintenance));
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

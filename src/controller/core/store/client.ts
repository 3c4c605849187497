import { Worker } from 'node:worker_threads';
import { deferred, type IDeferred, ignore } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import {
  type IOperations,
  type IStoreIdentity,
  type IStoreLocation,
  type IStoreReply,
  type IStoreRequest,
  OPENING_ID,
} from './protocol.ts';

export interface IStore<Operations extends IOperations> {
  /**
   * Runs an operation in the store worker, and resolves after its commit. Calls run, and resolve, in the order in which
   * they were made.
   */
  call<Name extends keyof Operations & string>(
    name: Name,
    input: Parameters<Operations[Name]>[1],
  ): Promise<ReturnType<Operations[Name]>>;
}

export interface IOpenStore<Operations extends IOperations> extends IStore<Operations>, IStoreIdentity {
  /** Resolves when the worker has ended, for whatever reason, with the error that later calls get. */
  readonly ended: Promise<HqError>;
  /** Queues all later calls, in order, until the returned value is disposed of. */
  hold(): Disposable;
  close(): Promise<void>;
}

export async function openStore<Operations extends IOperations>(
  workerUrl: URL,
  location: IStoreLocation,
): Promise<IOpenStore<Operations>> {
  // The host's own flags, such as --input-type or --inspect, are not for the worker.
  const worker = new Worker(workerUrl, { workerData: location, execArgv: [] });
  const opening = deferred<unknown>();
  const pending = new Map<number, IDeferred<unknown>>([[OPENING_ID, opening]]);
  const ended = deferred<HqError>();
  let lastId = OPENING_ID;
  let failure: HqError | undefined;

  const end = (cause: unknown): void => {
    failure ??= new HqError('JG_AGENT_HQ_STORE_FAILED', 'The store has stopped. Start the controller again.', {
      cause,
    });
    for (const call of pending.values()) call.reject(failure);
    pending.clear();
    ended.resolve(failure);
  };
  worker.on('error', end).on('exit', end);
  worker.on('message', (replies: IStoreReply[]): void => {
    for (const reply of replies) {
      const call = pending.get(reply.id);
      pending.delete(reply.id);
      if ('error' in reply) call?.reject(HqError.fromBody(reply.error, reply.cause));
      else call?.resolve(reply.output);
    }
  });

  const outbox: IStoreRequest[] = [];
  let isHeld = false;
  const flush = (): void => {
    try {
      if (!isHeld && outbox.length > 0) worker.postMessage(outbox.splice(0));
    } catch (error) {
      end(error);
      void worker.terminate();
    }
  };
  // Calls made in one turn of the event loop are sent in one message, and so share one commit.
  const post = (request: IStoreRequest): void => void (outbox.push(request) === 1 && setImmediate(flush));
  const hold = (): Disposable => {
    flush();
    isHeld = true;
    return {
      [Symbol.dispose]: (): void => {
        isHeld = false;
        flush();
      },
    };
  };
  const close = async (): Promise<void> => {
    if (!failure) post('close');
    await ended.promise;
  };
  const call = (name: string, input: unknown): Promise<unknown> => {
    if (failure) return Promise.reject(failure);
    const reply = deferred<unknown>();
    post({ id: ++lastId, name, input });
    pending.set(lastId, reply);
    return reply.promise;
  };

  try {
    const identity = (await opening.promise) as IStoreIdentity;
    return { ...identity, call: call as IStore<Operations>['call'], ended: ended.promise, hold, close };
  } catch (error) {
    await worker.terminate().catch(ignore);
    throw error;
  }
}

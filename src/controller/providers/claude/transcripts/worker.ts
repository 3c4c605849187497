import { inspect } from 'node:util';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { ignore } from '../../../../shared/base/async.ts';
import { toHqError } from '../../../../shared/base/errors.ts';
import { trimMemoryWhenQuiet } from '../../../system/memory.ts';
import { isCorruption, openIndex } from './database.ts';
import { type ILibraryOptions, Library } from './library.ts';
import { type IWorkerMessage, type IWorkerRequest, type IWorkerSetup, operationsOf } from './operations.ts';

const FAILED = "Claude Code's history could not be read. The log, hq.log in the state root, has the cause.";

const port = parentPort as MessagePort;
const { projects, cacheDirectory, budgetMs, isIndexDiscarded } = workerData as IWorkerSetup;
const send = (message: IWorkerMessage): void => port.postMessage(message);
const onProgress: ILibraryOptions['onProgress'] = (nativeId, bytes): void => send({ nativeId, bytes });
const noteActivity = trimMemoryWhenQuiet();
const index = openIndex(cacheDirectory, isIndexDiscarded);
const operations = index.then((db) => operationsOf(new Library(db, { projects, budgetMs, onProgress })));
// A failure to start is reported by each request.
operations.catch(ignore);

async function answer({ id, name, args }: Exclude<IWorkerRequest, 'close'>): Promise<void> {
  try {
    const operation = (await operations)[name] as (...args: unknown[]) => Promise<unknown>;
    send({ id, output: await operation(...args) });
  } catch (thrown) {
    const error = toHqError(thrown, 'JG_AGENT_HQ_PROVIDER_FAILED', FAILED);
    const cause = error.cause === undefined ? undefined : inspect(error.cause);
    send({ id, error: error.toJSON(), cause, isCorruption: isCorruption(thrown) });
  }
  noteActivity();
}

async function close(): Promise<void> {
  await index.then((db) => db.close(), ignore);
  port.close();
}

port.on('message', (request: IWorkerRequest): void => void (request === 'close' ? close() : answer(request)));

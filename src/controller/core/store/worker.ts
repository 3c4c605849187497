import { inspect } from 'node:util';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { toHqError } from '../../../shared/base/errors.ts';
import { type IDatabase, inTransaction } from '../../../shared/node/sqlite.ts';
import { trimMemoryWhenQuiet } from '../../system/memory.ts';
import { type IMigration, openStateDatabase } from './open.ts';
import {
  type IOperations,
  type IStoreIdentity,
  type IStoreLocation,
  type IStoreReply,
  type IStoreRequest,
  OPENING_ID,
} from './protocol.ts';

type ICall = Exclude<IStoreRequest, 'close'>;

export interface IStoreWatcher {
  /** The fields of the database's identity, such as its ledger ID, that the watcher changed when it started. */
  identity: Partial<IStoreIdentity>;
  /** Called after each commit, before its replies are sent. It must not throw. */
  committed(): void;
  close(): void;
}

/** Starts to watch a database. It is called once the database is open, before any operation. */
export type IWatchStore = (db: IDatabase, stateRoot: string) => IStoreWatcher;

function failedReply(id: number, thrown: unknown): IStoreReply {
  const isFull = thrown instanceof Error && /disk is full|ENOSPC/.test(thrown.message);
  const message = isFull
    ? 'The disk that holds the state root is full. Free some space.'
    : 'The store failed. The log, hq.log in the state root, has the cause.';
  const error = toHqError(thrown, 'JG_AGENT_HQ_STORE_FAILED', message);
  return { id, error: error.toJSON(), cause: error.cause === undefined ? undefined : inspect(error.cause) };
}

/** Group commit: the calls share one transaction and one sync, and a savepoint undoes each one that throws. */
function runBatch(db: IDatabase, operations: IOperations, calls: ICall[]): IStoreReply[] {
  const runCall = ({ id, name, input }: ICall): IStoreReply => {
    db.run('SAVEPOINT call');
    let reply: IStoreReply;
    try {
      reply = { id, output: (operations[name] as IOperations[string])(db, input as never) };
    } catch (error) {
      try {
        db.run('ROLLBACK TO call');
      } catch {
        // SQLite gave up the whole transaction, so the calls before this one are undone too.
        throw error;
      }
      reply = failedReply(id, error);
    }
    db.run('RELEASE call');
    return reply;
  };
  try {
    return inTransaction(db, () => calls.map(runCall));
  } catch (error) {
    return calls.map(({ id }) => failedReply(id, error));
  }
}

/** The body of a store worker: opens the state root's database, then answers calls until told to close. */
export async function serveStore(
  migrations: readonly IMigration[],
  operations: IOperations,
  watch: IWatchStore,
): Promise<void> {
  const port = parentPort as MessagePort;
  const location = workerData as IStoreLocation;
  let db: IDatabase;
  let watcher: IStoreWatcher;
  try {
    const opened = await openStateDatabase(location, migrations);
    db = opened.db;
    watcher = watch(db, location.stateRoot);
    port.postMessage([{ id: OPENING_ID, output: { ...opened.identity, ...watcher.identity } }] satisfies IStoreReply[]);
  } catch (error) {
    port.postMessage([failedReply(OPENING_ID, error)]);
    return;
  }

  const waiting: ICall[] = [];
  const noteActivity = trimMemoryWhenQuiet();
  const flush = (): void => {
    noteActivity();
    if (waiting.length === 0) return;
    const replies = runBatch(db, operations, waiting.splice(0));
    watcher.committed();
    port.postMessage(replies);
  };
  const take = (request: IStoreRequest): void => {
    if (request !== 'close') {
      if (waiting.push(request) === 1) setImmediate(flush);
      return;
    }
    flush();
    watcher.close();
    db.close();
    port.close();
  };
  port.on('message', (requests: IStoreRequest[]) => requests.forEach(take));
}

import { EventEmitter } from 'node:events';
import { settlesWithin } from '../../../shared/base/async.ts';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { ILog } from '../../../shared/node/log.ts';
import { type IEngine, type INotice, WHOLE_HUB } from './engine.ts';
import { migrate } from './migrations.ts';
import type { IDb } from './tables.ts';

const PROBE_MS = 3000;

export interface IStoreLocation {
  /** The folder of the SQLite database, which is used when there is no `databaseUrl`. */
  directory: string;
  databaseUrl: string | undefined;
}

/** An open write transaction. Its `notices` are delivered only if it commits. */
export interface IWrite {
  db: IDb;
  notices: Set<INotice>;
  engine: Pick<IEngine, 'executeAll'>;
}

async function openEngine({ directory, databaseUrl }: IStoreLocation, log: ILog): Promise<IEngine> {
  if (databaseUrl === undefined) return (await import('./sqlite.ts')).openSqlite(directory);
  if (!/^postgres(ql)?:\/\//i.test(databaseUrl)) throw invalidRequest('The database URL must start with postgres://.');
  return (await import('./postgres.ts')).openPostgres(databaseUrl, log);
}

/** The hub's database, with notifications of what this process or another commits to it. */
export class Store {
  readonly engine: IEngine;
  /** For reads outside a transaction. Inside `write`, use the transaction's `db`: on SQLite this one would deadlock. */
  readonly db: IDb;
  readonly #notices = new EventEmitter().setMaxListeners(0);

  private constructor(engine: IEngine) {
    this.engine = engine;
    this.db = engine.db;
  }

  /** Opens the database, and runs `prepare` under the `WHOLE_HUB` lock. By default, that migrates it. */
  static async open(
    location: IStoreLocation,
    log: ILog,
    prepare: (db: IDb) => Promise<unknown> = migrate,
  ): Promise<Store> {
    let store: Store | undefined;
    try {
      store = new Store(await openEngine(location, log));
      await store.write(WHOLE_HUB, ({ db }: IWrite) => prepare(db));
      return store;
    } catch (cause) {
      await store?.engine.close();
      if (cause instanceof HqError) throw cause;
      const { message, code } = cause as NodeJS.ErrnoException;
      throw new HqError('JG_AGENT_HQ_UNAVAILABLE', `The hub's database cannot be opened: ${message || code}.`, {
        cause,
      });
    }
  }

  /** Whether the database answers a query within `PROBE_MS`. */
  async isReachable(): Promise<boolean> {
    const probe = this.db.selectFrom('hub_state').select('access_revision').execute();
    return (await settlesWithin(probe, PROBE_MS)) && probe.then(Boolean, () => false);
  }

  /**
   * Starts receiving other processes' notifications. On SQLite, it instead refuses a second serving process. Call it
   * once.
   */
  listen(): Promise<void> {
    return this.engine.listen((notice: INotice) => this.#notices.emit(notice, notice === 'all'));
  }

  /** Calls `listener` for this notice and for `all`. Returns the function that unsubscribes. */
  watch(notice: INotice, listener: (isAll: boolean) => void): () => void {
    this.#notices.on(notice, listener).on('all', listener);
    return (): void => void this.#notices.off(notice, listener).off('all', listener);
  }

  /** Runs a transaction under a lock: a session's ID, `WHOLE_HUB`, or any other name. */
  async write<Value>(lock: string, work: (write: IWrite) => Promise<Value>): Promise<Value> {
    const notices = new Set<INotice>();
    const value = await this.db.transaction().execute(async (db: IDb): Promise<Value> => {
      await this.engine.lock(db, lock);
      const result = await work({ db, notices, engine: this.engine });
      if (notices.size > 0) await this.engine.announce(db, [...notices]);
      return result;
    });
    for (const notice of notices) this.#notices.emit(notice, notice === 'all');
    return value;
  }
}

import { EventEmitter } from 'node:events';
import { settlesWithin } from '../../../shared/base/async.ts';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { ILog } from '../../../shared/node/log.ts';
import { type IEngine, type INotice, WHOLE_HUB } from './engine.ts';
import { migrate } from './migrations.ts';
import type { IDb } from './tables.ts';

const PROBE_MS = 3000;

export interface IStoreLocation {
  /** For SQLite. */
  directory: string;
  databaseUrl: string | undefined;
}

/** A transaction under way. Nothing hears of its notices unless it commits. */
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

/** The hub's database, and word of what is committed to it by this process or another. */
export class Store {
  readonly engine: IEngine;
  /** For reads. Inside `write`, use the transaction's own: on SQLite this one would wait for it. */
  readonly db: IDb;
  readonly #notices = new EventEmitter().setMaxListeners(0);

  private constructor(engine: IEngine) {
    this.engine = engine;
    this.db = engine.db;
  }

  /** `prepare` has the database to itself. */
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

  async isReachable(): Promise<boolean> {
    const probe = this.db.selectFrom('hub_state').select('access_revision').execute();
    return (await settlesWithin(probe, PROBE_MS)) && probe.then(Boolean, () => false);
  }

  /** A serving process calls this once. */
  listen(): Promise<void> {
    return this.engine.listen((notice: INotice) => this.#notices.emit(notice, notice === 'all'));
  }

  /** Calls `listener` for that notice and for `all`. Returns the function that stops it. */
  watch(notice: INotice, listener: (isAll: boolean) => void): () => void {
    this.#notices.on(notice, listener).on('all', listener);
    return (): void => void this.#notices.off(notice, listener).off('all', listener);
  }

  /** Runs one transaction, under a lock of that name. */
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

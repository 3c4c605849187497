// The PostgreSQL engine. Advisory locks and LISTEN/NOTIFY let several hub processes share one database.

import { Kysely, PostgresDialect, sql } from 'kysely';
import pg from 'pg';
import { ignore } from '../../../shared/base/async.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { delay, retry } from '../../../shared/base/retry.ts';
import type { ILog } from '../../../shared/node/log.ts';
import { type IEngine, type INotice, type IStatement, WHOLE_HUB } from './engine.ts';
import { preparingPool } from './preparing-pool.ts';
import type { IDb, ITables } from './tables.ts';

const CHANNEL = 'jg_agent_hq_hub';
/** An advisory lock has a two-part key. These are the first parts of the hub-wide lock and of the named locks. */
const HUB_LOCK = 0x68_71_00;
const NAMED_LOCK = 0x68_71_01;
const CONNECTIONS = 10;
const CONNECT_MS = 5000;
const RELISTEN_MS = 500;
/** PostgreSQL ends a transaction that is idle this long, so a frozen process cannot hold a lock for ever. */
const IDLE_TRANSACTION_MS = 30_000;

async function requireUnicode(db: IDb): Promise<void> {
  const [setting] = (await sql<{ server_encoding: string }>`show server_encoding`.execute(db)).rows;
  if (setting?.server_encoding === 'UTF8') return;
  throw invalidRequest(`The database's encoding is ${setting?.server_encoding}. A hub needs UTF8.`);
}

export async function openPostgres(connectionString: string, log: ILog): Promise<IEngine> {
  const options = { connectionString, connectionTimeoutMillis: CONNECT_MS, keepAlive: true };
  const pool = new pg.Pool({ ...options, max: CONNECTIONS })
    .on('error', ignore)
    .on('connect', (client: pg.PoolClient) => client.on('error', ignore));
  const db = new Kysely<ITables>({ dialect: new PostgresDialect({ pool: preparingPool(pool) }) });
  await requireUnicode(db).catch(async (error: unknown): Promise<never> => {
    await db.destroy();
    throw error;
  });
  const sender = crypto.randomUUID();
  let listener: pg.Client | undefined;
  const closing = new AbortController();

  async function listen(onNotice: (notice: INotice) => void): Promise<void> {
    const client = new pg.Client(options).on('error', ignore);
    listener = client;
    client.on('notification', ({ payload = '' }: pg.Notification): void => {
      const [from, ...notices] = payload.split('\n');
      if (from !== sender) for (const notice of notices) onNotice(notice as INotice);
    });
    await client.connect();
    await client.query(`LISTEN ${CHANNEL}`);
    client.once('end', async (): Promise<void> => {
      const { signal } = closing;
      if (signal.aborted) return;
      log('The connection that listens for notifications from PostgreSQL was lost. Reconnecting');
      await delay(RELISTEN_MS, signal);
      // This rejects only when the engine closes.
      await retry(() => listen(onNotice), { firstDelayMs: RELISTEN_MS, signal }).catch(ignore);
    });
    onNotice('all');
  }

  return {
    name: 'postgresql',
    db,
    async lock(transaction: IDb, name: string): Promise<void> {
      const locks =
        name === WHOLE_HUB
          ? sql`pg_advisory_xact_lock(${HUB_LOCK}, 0)`
          : sql`pg_advisory_xact_lock_shared(${HUB_LOCK}, 0), pg_advisory_xact_lock(${NAMED_LOCK}, hashtext(${name}))`;
      const idleTimeout = sql`set_config('idle_in_transaction_session_timeout', ${String(IDLE_TRANSACTION_MS)}, true)`;
      await sql`select ${locks}, ${idleTimeout}`.execute(transaction);
    },
    async executeAll(transaction: IDb, writes: IStatement[]): Promise<unknown[]> {
      const steps = writes.slice(0, -1).map((write, index) => sql`${sql.id(`step_${index}`)} as (${write})`);
      return (await sql`with ${sql.join(steps)} ${writes.at(-1)}`.execute(transaction)).rows;
    },
    async announce(transaction: IDb, notices: INotice[]): Promise<void> {
      // A notification's payload is limited to 8,000 bytes.
      const payload = [sender, ...(notices.length > 100 ? ['all'] : notices)].join('\n');
      await sql`select pg_notify(${CHANNEL}, ${payload})`.execute(transaction);
    },
    listen,
    snapshot: <Value>(read: (db: IDb) => Promise<Value>): Promise<Value> =>
      db.transaction().setIsolationLevel('repeatable read').execute(read),
    purgeDeleted: (): Promise<void> => Promise.resolve(),
    async close(): Promise<void> {
      closing.abort();
      await Promise.all([listener?.end().catch(ignore), db.destroy()]);
    },
  };
}

import type { PostgresPool, PostgresPoolClient } from 'kysely';
import type pg from 'pg';

/** A list of another length makes another text, and the server keeps each plan until the connection ends. */
const MAX_PLANS = 200;
const MAX_VALUES = 256;

function preparing(client: pg.PoolClient): PostgresPoolClient {
  const names = new Map<string, string>();
  const query = (text: string, values: unknown[]): Promise<pg.QueryResult> => {
    const isWorthKeeping = values.length > 0 && values.length <= MAX_VALUES && names.size < MAX_PLANS;
    if (isWorthKeeping && !names.has(text)) names.set(text, `hub_${names.size}`);
    return client.query({ text, values, name: names.get(text) });
  };
  // Kysely's type also takes a cursor, which only a dialect that is given one sends.
  return {
    query: query as unknown as PostgresPoolClient['query'],
    release: (destroy?: boolean): void => client.release(destroy),
  };
}

/** A pool whose connections plan a statement once. Planning costs PostgreSQL more than running the hub's statements does. */
export function preparingPool(pool: pg.Pool): PostgresPool {
  const clients = new WeakMap<pg.PoolClient, PostgresPoolClient>();
  return {
    async connect(): Promise<PostgresPoolClient> {
      const client = await pool.connect();
      const wrapped = clients.get(client) ?? preparing(client);
      clients.set(client, wrapped);
      return wrapped;
    },
    end: (): Promise<void> => pool.end(),
  };
}

import type { PostgresPool, PostgresPoolClient } from 'kysely';
import type pg from 'pg';

/**
 * Prepared statements per connection. Each length of an `IN` list is a new statement, kept until the connection ends.
 */
const MAX_PLANS = 200;
const MAX_VALUES = 256;

function preparing(client: pg.PoolClient): PostgresPoolClient {
  const names = new Map<string, string>();
  const query = (text: string, values: unknown[]): Promise<pg.QueryResult> => {
    const isWorthKeeping = values.length > 0 && values.length <= MAX_VALUES && names.size < MAX_PLANS;
    if (isWorthKeeping && !names.has(text)) names.set(text, `hub_${names.size}`);
    return client.query({ text, values, name: names.get(text) });
  };
  // Kysely's type for `query` also accepts a cursor, which it passes only if the dialect is configured with one.
  return {
    query: query as unknown as PostgresPoolClient['query'],
    release: (destroy?: boolean): void => client.release(destroy),
  };
}

/**
 * Wraps a pool so that its connections use prepared statements. Planning the hub's queries costs more than running
 * them.
 */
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

import { deferred, type IDeferred } from '../../../shared/base/async.ts';
import { type IHubAppended, type IHubRole, isHubError, notFound } from '../../contracts/index.ts';
import { type IActor, selectActors, unauthorized } from '../authentication/credentials.ts';
import type { IWrite, Store } from '../database/store.ts';
import type { IDb, ISessionRow } from '../database/tables.ts';
import type { IReader } from '../permissions/rules.ts';
import { SessionLog } from './session-log.ts';

const MAX_BATCH = 32;

/**
 * Appends one event inside a shared transaction. It must throw any `HubError` before its first write, because the
 * transaction goes on to commit the other appends.
 */
export type IAppend = (log: SessionLog, reader: IReader) => Promise<IHubAppended>;

interface IWaiting {
  actor: IActor;
  key: string;
  append: IAppend;
  answer: IDeferred<IHubAppended>;
}

/**
 * Group commit for appends. A session runs one transaction at a time, so appends that arrive during one share the next.
 */
export class AppendQueue {
  readonly #store: Store;
  readonly #waiting = new Map<string, IWaiting[]>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Queues an append with its idempotency key, and resolves once the event is committed. */
  add(actor: IActor, sessionId: string, key: string, append: IAppend): Promise<IHubAppended> {
    const entry = { actor, key, append, answer: deferred<IHubAppended>() };
    const queue = this.#waiting.get(sessionId);
    if (queue) queue.push(entry);
    else void this.#drain(sessionId, [entry]);
    return entry.answer.promise;
  }

  async #drain(sessionId: string, queue: IWaiting[]): Promise<void> {
    this.#waiting.set(sessionId, queue);
    while (queue.length > 0) await this.#commit(sessionId, queue.splice(0, MAX_BATCH));
    this.#waiting.delete(sessionId);
  }

  async #commit(sessionId: string, batch: IWaiting[]): Promise<void> {
    try {
      const settlers = await this.#store.write(sessionId, (write: IWrite) => appendAll(write, sessionId, batch));
      for (const settle of settlers) settle();
    } catch (error) {
      // A key that another session took at the same moment fails the whole batch. Retrying singly isolates that append.
      if (batch.length > 1 && isHubError(error)) for (const entry of batch) await this.#commit(sessionId, [entry]);
      else for (const { answer } of batch) answer.reject(error);
    }
  }
}

/**
 * Reads the session, and the role of each credential in the batch: absent if the credential is invalid, and null if its
 * user cannot read the session. It uses one statement, to keep the time under the lock short.
 */
async function readAccess(
  db: IDb,
  sessionId: string,
  batch: IWaiting[],
): Promise<{ session: ISessionRow; roles: Map<string | null, IHubRole | null> }> {
  const hashes = batch.map(({ actor }) => actor.token_hash);
  const rows = await db
    .selectFrom('sessions')
    .leftJoin(selectActors(db, hashes).as('actors'), (join) => join.onTrue())
    .leftJoin('session_readers as readers', (join) =>
      join.on('readers.session_id', '=', sessionId).onRef('readers.user_id', '=', 'actors.user_id'),
    )
    .selectAll('sessions')
    .select(['actors.token_hash', 'readers.role'])
    .where('sessions.id', '=', sessionId)
    .execute();
  if (!rows[0]) throw notFound('session');
  const { token_hash: _hash, role: _role, ...session } = rows[0];
  return { session, roles: new Map(rows.map(({ token_hash, role }) => [token_hash, role])) };
}

/** Runs a batch of appends. Returns the functions that settle their promises, to be called after the commit. */
async function appendAll(write: IWrite, sessionId: string, batch: IWaiting[]): Promise<(() => void)[]> {
  const { session, roles } = await readAccess(write.db, sessionId, batch);
  const log = new SessionLog(write, session);
  await log.preloadReceipts(batch.map(({ key }) => key));
  const answers: (() => void)[] = [];
  for (const { actor, append, answer } of batch) {
    const role = roles.get(actor.token_hash);
    try {
      if (role === undefined) throw unauthorized();
      if (role === null) throw notFound('session');
      const appended = await append(log, { user_id: actor.user_id, role });
      answers.push(() => answer.resolve(appended));
    } catch (error) {
      if (!isHubError(error)) throw error;
      answers.push(() => answer.reject(error));
    }
  }
  await log.flush();
  return answers;
}

import { deferred, type IDeferred } from '../../../shared/base/async.ts';
import { isHubError, notFound } from '../../contracts/errors.ts';
import type { IHubInput } from '../../contracts/inputs.ts';
import type { IHubAppended } from '../../contracts/results.ts';
import type { IHubRole } from '../../contracts/values.ts';
import { appendMessage } from '../../features/conversations/append.ts';
import { type IActor, selectActors, unauthorized } from '../authentication/credentials.ts';
import type { IAnswer, ICall } from '../call.ts';
import type { IWrite, Store } from '../database/store.ts';
import type { IDb, ISessionRow } from '../database/tables.ts';
import { SessionLog } from './session-log.ts';

const BATCH = 32;

interface IWaiting {
  actor: IActor;
  input: IHubInput<'append'>;
  answer: IDeferred<IHubAppended>;
}

/** A session takes one transaction at a time, so the appends that arrive during one share the next. */
export class AppendQueue {
  readonly #store: Store;
  readonly #waiting = new Map<string, IWaiting[]>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Resolves once the event is durable. */
  add(actor: IActor, input: IHubInput<'append'>): Promise<IHubAppended> {
    const entry = { actor, input, answer: deferred<IHubAppended>() };
    const queue = this.#waiting.get(input.session_id);
    if (queue) queue.push(entry);
    else void this.#drain(input.session_id, [entry]);
    return entry.answer.promise;
  }

  async #drain(sessionId: string, queue: IWaiting[]): Promise<void> {
    this.#waiting.set(sessionId, queue);
    while (queue.length > 0) await this.#commit(sessionId, queue.splice(0, BATCH));
    this.#waiting.delete(sessionId);
  }

  async #commit(sessionId: string, batch: IWaiting[]): Promise<void> {
    try {
      for (const settle of await this.#store.write(sessionId, (write: IWrite) => appendAll(write, sessionId, batch)))
        settle();
    } catch (error) {
      // A key that another session took in the same instant fails the transaction, and must fail only its own append.
      if (batch.length > 1 && isHubError(error)) for (const entry of batch) await this.#commit(sessionId, [entry]);
      else for (const { answer } of batch) answer.reject(error);
    }
  }
}

/** The session, and the role in it of each credential that still holds. It is one statement, since the lock is held. */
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

/** Gives the functions that answer, for when the transaction has committed. */
async function appendAll(write: IWrite, sessionId: string, batch: IWaiting[]): Promise<(() => void)[]> {
  const { session, roles } = await readAccess(write.db, sessionId, batch);
  const log = new SessionLog(write, session);
  await log.expect(batch.map(({ input }) => input.idempotency_key));
  const answers: (() => void)[] = [];
  for (const { actor, input, answer } of batch) {
    const role = roles.get(actor.token_hash);
    try {
      if (role === undefined) throw unauthorized();
      if (role === null) throw notFound('session');
      const appended = await appendMessage(log, actor, { user_id: actor.user_id, role }, input);
      answers.push(() => answer.resolve(appended));
    } catch (error) {
      if (!isHubError(error)) throw error;
      answers.push(() => answer.reject(error));
    }
  }
  await log.flush();
  return answers;
}

export function append({ hub, actor, input }: ICall<'append'>): IAnswer<'append'> {
  return hub.appends.add(actor, input);
}

import { HubError } from '../../contracts/errors.ts';
import { pauseStranded } from '../../features/agents/endings.ts';
import { type IActor, requireActor } from '../authentication/credentials.ts';
import { WHOLE_HUB } from '../database/engine.ts';
import type { IWrite, Store } from '../database/store.ts';

/**
 * Runs a write that is not confined to one session's log. It has the hub to itself, and in the same commit ends what
 * its change has left without authority: unused tickets and unfinished requests. Open sockets then check themselves.
 */
export function changeAccess<Value>(
  store: Store,
  actor: IActor | undefined,
  work: (write: IWrite) => Promise<Value>,
): Promise<Value> {
  return store.write(WHOLE_HUB, async (write: IWrite): Promise<Value> => {
    const { db, notices } = write;
    if (actor) await requireActor(db, actor.token_hash);
    const value = await work(write);
    await pauseStranded(write);
    const readers = db.selectFrom('session_readers as readers').select('role');
    await db
      .deleteFrom('tickets')
      .where((eb) =>
        eb.not(
          eb.exists(
            readers
              .where('readers.session_id', '=', eb.ref('tickets.session_id'))
              .where('readers.user_id', '=', eb.ref('tickets.user_id')),
          ),
        ),
      )
      .execute();
    await db
      .updateTable('hub_state')
      .set((eb) => ({ access_revision: eb('access_revision', '+', 1) }))
      .execute();
    notices.add('all');
    return value;
  });
}

/** Throws when the query gives as many rows as there may be. */
export async function requireRoom(
  query: { execute(): Promise<unknown[]> },
  limit: number,
  what: string,
): Promise<void> {
  if ((await query.execute()).length >= limit)
    throw new HubError('quota_exceeded', `There may be at most ${limit} ${what}.`);
}

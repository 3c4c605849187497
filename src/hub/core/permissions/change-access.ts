import { type IActor, requireActor } from '../authentication/credentials.ts';
import { WHOLE_HUB } from '../database/engine.ts';
import type { IWrite } from '../database/store.ts';
import type { IHub } from '../hub.ts';
import { deleteUnauthorizedTickets } from '../realtime/tickets.ts';

/**
 * Runs a write that may change who can do what, which is any write that is not confined to one session's log.
 *
 * The transaction locks the whole hub, and first checks again that `actor`'s credential is valid. Before it commits, it
 * runs every feature's `accessChanged` hook and deletes the socket tickets of users who can no longer read their
 * sessions. After the commit, every open socket has its access checked again.
 */
export function changeAccess<Value>(
  { store, accessHooks }: IHub,
  actor: IActor | undefined,
  work: (write: IWrite) => Promise<Value>,
): Promise<Value> {
  return store.write(WHOLE_HUB, async (write: IWrite): Promise<Value> => {
    const { db, notices } = write;
    if (actor) await requireActor(db, actor.token_hash);
    const value = await work(write);
    for (const accessChanged of accessHooks) await accessChanged(write);
    await deleteUnauthorizedTickets(db);
    await db
      .updateTable('hub_state')
      .set((eb) => ({ access_revision: eb('access_revision', '+', 1) }))
      .execute();
    notices.add('all');
    return value;
  });
}

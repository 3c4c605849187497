// One-use tickets that authenticate a WebSocket, since a browser cannot give one an Authorization header.

import { sha256 } from '../../../shared/node/hash.ts';
import { HUB_LIMITS, HubError } from '../../contracts/index.ts';
import { type IActor, newSecret } from '../authentication/credentials.ts';
import { type IDb, type ITables, timestamp } from '../database/tables.ts';

export type ITicket = ITables['tickets'];

/** Creates a ticket for a session. The caller has checked that `actor` can read the session. */
export async function issueTicket(
  db: IDb,
  actor: IActor,
  session_id: string,
): Promise<{ ticket: string; expires_at: string }> {
  const { user_id, token_hash: credential_hash } = actor;
  const { secret, token_hash } = newSecret('t');
  const expires_at = timestamp(HUB_LIMITS.ticketMs);
  await db.insertInto('tickets').values({ token_hash, credential_hash, user_id, session_id, expires_at }).execute();
  return { ticket: secret, expires_at };
}

/** Consumes a ticket. It is deleted even if it has expired, or a later check refuses the socket. */
export async function takeTicket(db: IDb, secret: string): Promise<ITicket> {
  const ticket = await db
    .deleteFrom('tickets')
    .where('token_hash', '=', sha256(secret))
    .returningAll()
    .executeTakeFirst();
  if (ticket && ticket.expires_at > timestamp()) return ticket;
  throw new HubError(
    'unauthorized',
    'The ticket is missing, has been used or has expired. Get one from POST /v1/realtime-ticket.',
  );
}

/** Deletes the unused tickets of users who can no longer read the ticket's session. */
export async function deleteUnauthorizedTickets(db: IDb): Promise<void> {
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
}

import { sha256 } from '../../../shared/node/hash.ts';
import { HubError } from '../../contracts/errors.ts';
import { HUB_LIMITS } from '../../contracts/limits.ts';
import { newSecret } from '../authentication/credentials.ts';
import type { IAnswer, ICall } from '../call.ts';
import { type IDb, type ITables, stamp } from '../database/tables.ts';
import { requireSession } from '../permissions/rules.ts';

export type ITicket = ITables['tickets'];

export async function createTicket({
  hub: { store },
  actor,
  input: { session_id },
}: ICall<'createTicket'>): IAnswer<'createTicket'> {
  const { user_id, token_hash: credential_hash } = actor;
  await requireSession(store.db, user_id, session_id);
  const [{ secret, token_hash }, expires_at] = [newSecret('t'), stamp(HUB_LIMITS.ticketMs)];
  await store.db
    .insertInto('tickets')
    .values({ token_hash, credential_hash, user_id, session_id, expires_at })
    .execute();
  return { ticket: secret, expires_at };
}

/** The ticket is gone from here on, whatever a later check finds. */
export async function takeTicket(db: IDb, secret: string): Promise<ITicket> {
  const ticket = await db
    .deleteFrom('tickets')
    .where('token_hash', '=', sha256(secret))
    .returningAll()
    .executeTakeFirst();
  if (ticket && ticket.expires_at > stamp()) return ticket;
  throw new HubError(
    'unauthorized',
    'The ticket is missing, has been used or has expired. Get one from POST /v1/realtime-ticket.',
  );
}

import { forbidden, HubError } from '../../contracts/errors.ts';
import type { IAnswer, ICall } from '../../core/call.ts';
import type { IWrite } from '../../core/database/store.ts';
import type { IDb } from '../../core/database/tables.ts';
import { changeAccess } from '../../core/permissions/change-access.ts';
import { findReaders, isKeeper, requireSession } from '../../core/permissions/rules.ts';
import { attemptOf, findReceipt, saveReceipt } from '../../core/receipts.ts';
import { membersOf, requireRole } from '../projects/members.ts';

/** How often each member's visibility has been set, by user ID. */
async function revisionsOf(db: IDb, sessionId: string): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom('session_member_visibility')
    .selectAll()
    .where('session_id', '=', sessionId)
    .execute();
  return new Map(rows.map(({ user_id, revision }) => [user_id, revision]));
}

export async function listReaders({ hub: { store }, actor, input }: ICall<'listReaders'>): IAnswer<'listReaders'> {
  const { session, reader } = await requireSession(store.db, actor.user_id, input.session_id);
  const [members, readers] = await Promise.all([
    membersOf(store.db, session.project_id),
    findReaders(store.db, session.id),
  ]);
  if (!isKeeper(session, reader)) return { members: members.filter(({ user_id }) => readers.has(user_id)) };
  const revisions = await revisionsOf(store.db, session.id);
  return {
    members: members.map((member) => ({
      ...member,
      session_visible: readers.has(member.user_id),
      visibility_revision: revisions.get(member.user_id) ?? 0,
    })),
  };
}

export function setVisibility({ hub, actor, input }: ICall<'setVisibility'>): IAnswer<'setVisibility'> {
  const { session_id, user_id, visible } = input;
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'setVisibility'> => {
    const { session, reader } = await requireSession(db, actor.user_id, session_id);
    if (!isKeeper(session, reader)) throw forbidden('Only its creator decides who reads a session.');
    if (user_id === actor.user_id) throw forbidden('A creator always reads their own session.');
    await requireRole(db, session.project_id, user_id);
    const attempt = attemptOf('setVisibility', actor.user_id, input);
    const current = (await revisionsOf(db, session_id)).get(user_id) ?? 0;
    if (await findReceipt(db, attempt, session.project_id))
      return { user_id, visible: (await findReaders(db, session_id)).has(user_id), revision: current, replayed: true };
    if (input.expected_revision !== current)
      throw new HubError('session_visibility_conflict', 'That choice has changed since you read it.', {
        details: { revision: current },
      });
    const choice = { is_visible: visible ? 1 : 0, revision: current + 1 } as const;
    await db
      .insertInto('session_member_visibility')
      .values({ session_id, user_id, ...choice })
      .onConflict((conflict) => conflict.columns(['session_id', 'user_id']).doUpdateSet(choice))
      .execute();
    await db
      .updateTable('sessions')
      .set({ visibility_revision: session.visibility_revision + 1 })
      .where('id', '=', session_id)
      .execute();
    await saveReceipt(db, attempt, session.project_id, session_id);
    return { user_id, visible, revision: choice.revision, replayed: false };
  });
}

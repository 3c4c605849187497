// Who can read a session: listing its readers, and showing it to or hiding it from one member.

import { forbidden, HubError } from '../../contracts/index.ts';
import {
  changeAccess,
  controlsVisibility,
  findReaders,
  findReceipt,
  type IAnswer,
  type ICall,
  type IWrite,
  keyedWriteOf,
  membersOf,
  requireRole,
  requireSession,
  saveReceipt,
  saveVisibility,
  visibilityRevisions,
} from '../../core/index.ts';

export async function listReaders({ hub: { store }, actor, input }: ICall<'listReaders'>): IAnswer<'listReaders'> {
  const { session, reader } = await requireSession(store.db, actor.user_id, input.session_id);
  const [members, readers] = await Promise.all([
    membersOf(store.db, session.project_id),
    findReaders(store.db, session.id),
  ]);
  if (!controlsVisibility(session, reader)) return { members: members.filter(({ user_id }) => readers.has(user_id)) };
  const revisions = await visibilityRevisions(store.db, session.id);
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
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'setVisibility'> => {
    const { session, reader } = await requireSession(db, actor.user_id, session_id);
    if (!controlsVisibility(session, reader)) throw forbidden('Only its creator can choose who reads a session.');
    if (user_id === actor.user_id) throw forbidden('You cannot change your own access to your session.');
    await requireRole(db, session.project_id, user_id);
    const attempt = keyedWriteOf('setVisibility', actor.user_id, input);
    const current = (await visibilityRevisions(db, session_id)).get(user_id) ?? 0;
    if (await findReceipt(db, attempt, session.project_id))
      return { user_id, visible: (await findReaders(db, session_id)).has(user_id), revision: current, replayed: true };
    if (input.expected_revision !== current)
      throw new HubError(
        'session_visibility_conflict',
        'The visibility has changed since you read it. Read it again.',
        {
          details: { revision: current },
        },
      );
    const revision = current + 1;
    await saveVisibility(db, session, user_id, visible, revision);
    await saveReceipt(db, attempt, session.project_id, session_id);
    return { user_id, visible, revision, replayed: false };
  });
}

// Creating, changing and deleting sessions.

import { forbidden, HUB_LIMITS, type IHubSession } from '../../contracts/index.ts';
import {
  canWrite,
  changeAccess,
  controlsVisibility,
  findReceipt,
  type IAnswer,
  type ICall,
  type IReader,
  type ISessionRow,
  type IWrite,
  insertSession,
  keyedWriteOf,
  readableSessions,
  removeSession,
  requireProject,
  requireQuota,
  requireSession,
  SessionLog,
  saveReceipt,
  sessionIdsOf,
  timestamp,
  updateSession,
} from '../../core/index.ts';

/** Converts a session's row to the form that the API returns to one reader. */
function presentSession(session: ISessionRow, reader: IReader): IHubSession {
  const { used_bytes: _, ...shown } = session;
  return { ...shown, role: reader.role, can_write: canWrite(session, reader) };
}

/**
 * Throws unless the reader may change or delete the session. The project's owner manages every `multi` session, and a
 * `solo` session, in which only its creator writes, is managed by that creator. The owner may also delete a solo
 * session, since its creator may have left.
 */
function requireManager(session: ISessionRow, reader: IReader, isRemoval: boolean): void {
  if (reader.role === 'owner' && (isRemoval || session.mode === 'multi')) return;
  if (session.mode === 'multi') throw forbidden("Only the project's owner can do that.");
  if (!controlsVisibility(session, reader)) throw forbidden("Only the session's creator can do that.");
}

export async function listSessions({
  hub: { store },
  actor: { user_id },
  input,
}: ICall<'listSessions'>): IAnswer<'listSessions'> {
  const { role } = await requireProject(store.db, user_id, input.project_id);
  const sessions = await readableSessions(store.db, user_id, input.project_id);
  return { sessions: sessions.map((session) => presentSession(session, { user_id, role })) };
}

export function createSession({ hub, actor, input }: ICall<'createSession'>): IAnswer<'createSession'> {
  const { project_id, title, mode, visibility } = input;
  const { user_id } = actor;
  return changeAccess(hub, actor, async (write: IWrite): IAnswer<'createSession'> => {
    const { db } = write;
    const { role } = await requireProject(db, user_id, project_id);
    const attempt = keyedWriteOf('createSession', user_id, input);
    const earlier = (await findReceipt(db, attempt, project_id))?.session_id;
    if (earlier)
      return { session: presentSession((await requireSession(db, user_id, earlier)).session, { user_id, role }) };
    if (role === 'viewer') throw forbidden('Viewers cannot create sessions.');
    if (mode === 'multi' && role !== 'owner') throw forbidden("Only the project's owner can create a multi session.");
    requireQuota(await sessionIdsOf(db, project_id), HUB_LIMITS.sessionsPerProject, 'sessions in a project');
    const session: ISessionRow = {
      id: crypto.randomUUID(),
      project_id,
      title,
      mode,
      state: 'active',
      visibility,
      creator_user_id: user_id,
      current_sequence: 0,
      content_revision: 0,
      visibility_revision: 0,
      used_bytes: 0,
      created_at: timestamp(),
      updated_at: timestamp(),
    };
    await insertSession(db, session);
    const log = new SessionLog(write, session);
    log.appendControl(actor, { type: 'session_created', payload: { title, mode } });
    await log.flush();
    await saveReceipt(db, attempt, project_id, session.id);
    return { session: presentSession(session, { user_id, role }) };
  });
}

export async function readSession({ hub, actor, input }: ICall<'readSession'>): IAnswer<'readSession'> {
  const { session, reader } = await requireSession(hub.store.db, actor.user_id, input.session_id);
  return { session: presentSession(session, reader) };
}

export function changeSession({ hub, actor, input }: ICall<'changeSession'>): IAnswer<'changeSession'> {
  return changeAccess(hub, actor, async (write: IWrite): IAnswer<'changeSession'> => {
    const { db } = write;
    const { session, reader } = await requireSession(db, actor.user_id, input.session_id);
    const { title = session.title, mode = session.mode, state = session.state, idempotency_key } = input;
    const attempt = idempotency_key && keyedWriteOf('changeSession', actor.user_id, { ...input, idempotency_key });
    if (attempt && (await findReceipt(db, attempt, session.project_id)))
      return { session: presentSession(session, reader) };
    requireManager(session, reader, false);
    if (mode !== session.mode && session.creator_user_id !== actor.user_id)
      throw forbidden("Only its creator can change a session's mode.");
    if (mode !== session.mode && reader.role !== 'owner')
      throw forbidden("Only the project's owner can change a session's mode.");
    if (title !== session.title || mode !== session.mode || state !== session.state) {
      await updateSession(db, session.id, { title, mode, state });
      Object.assign(session, { title, mode, state });
      const log = new SessionLog(write, session);
      log.appendControl(actor, { type: 'session_updated', payload: { title, mode, state } });
      await log.flush();
    }
    if (attempt) await saveReceipt(db, attempt, session.project_id, session.id);
    return { session: presentSession(session, reader) };
  });
}

export async function deleteSession({ hub, actor, input }: ICall<'deleteSession'>): IAnswer<'deleteSession'> {
  await changeAccess(hub, actor, async ({ db }: IWrite): Promise<void> => {
    const { session, reader } = await requireSession(db, actor.user_id, input.session_id);
    requireManager(session, reader, true);
    await removeSession(db, session.id);
  });
  await hub.store.engine.purgeDeleted();
}

export function discardEmpty({ hub, actor, input: { session_id } }: ICall<'discardEmpty'>): IAnswer<'discardEmpty'> {
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'discardEmpty'> => {
    const { session, reader } = await requireSession(db, actor.user_id, session_id);
    if (!controlsVisibility(session, reader)) throw forbidden("Only the session's creator can do that.");
    const discarded = session.mode === 'solo' && session.current_sequence === 1;
    if (discarded) await removeSession(db, session_id);
    return { session_id, discarded };
  });
}

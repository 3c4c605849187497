// Mentions: validating and indexing them when a message is written, and listing a user's own.

import { cutText } from '../../../shared/base/text.ts';
import { HUB_LIMITS, HubError, type IHubEvent, type IHubPayload, notFound } from '../../contracts/index.ts';
import {
  findReaderNames,
  type IAnswer,
  type ICall,
  type IDb,
  requireProject,
  selectEvents,
  selectReaders,
  selectSessions,
} from '../../core/index.ts';

/**
 * Throws unless the mentions are in order, and each covers `@` and the current name of one of the session's readers.
 */
export async function checkMentions(
  db: IDb,
  sessionId: string,
  { content = '', mentions = [] }: IHubPayload,
): Promise<void> {
  if (mentions.length === 0) return;
  const names = await findReaderNames(db, sessionId);
  for (const [index, { user_id, start, end }] of mentions.entries()) {
    const name = names.get(user_id);
    const refuse = (problem: string): HubError => new HubError('validation_error', `Mention ${index + 1} ${problem}.`);
    if (start < (mentions[index - 1]?.end ?? 0)) throw refuse('is out of order, or overlaps another');
    if (name === undefined) throw refuse('names someone who cannot read this session');
    if (end > content.length || content.slice(start, end) !== `@${name}`) throw refuse(`must cover exactly "@${name}"`);
  }
}

export async function saveMentions(db: IDb, project_id: string, { id, payload, created_at }: IHubEvent): Promise<void> {
  const rows = [...new Set(payload.mentions?.map(({ user_id }) => user_id))].map((user_id) => ({
    event_id: id,
    user_id,
    project_id,
    created_at,
  }));
  if (rows.length > 0) await db.insertInto('mentions').values(rows).execute();
}

export async function listMentions({
  hub: { store },
  actor: { user_id },
  input,
}: ICall<'listMentions'>): IAnswer<'listMentions'> {
  const { role } = await requireProject(store.db, user_id, input.project_id);
  const own = store.db
    .selectFrom('mentions')
    .innerJoin(selectEvents(store.db).as('event'), 'event.id', 'event_id')
    .where('mentions.user_id', '=', user_id)
    .where('mentions.project_id', '=', input.project_id);
  let page = own
    .innerJoin(selectSessions(store.db).as('session'), 'session.id', 'event.session_id')
    .innerJoin(selectReaders(store.db).as('readers'), 'readers.session_id', 'event.session_id')
    .select(['event.id', 'event.session_id', 'sequence', 'event.created_at', 'actor_display_name', 'title', 'payload'])
    .where('readers.user_id', '=', user_id)
    .where('deleted_at', 'is', null)
    .orderBy('mentions.created_at', 'desc')
    .orderBy('sequence', 'desc')
    .orderBy('event_id', 'desc')
    .limit(HUB_LIMITS.mentionPage + 1);
  if (role !== 'owner')
    page = page.where((eb) => eb('event.visibility', '=', 'session').or('actor_user_id', '=', user_id));
  if (input.before_event_id) {
    const last = await own
      .select(['event.id', 'event.created_at', 'sequence'])
      .where('event_id', '=', input.before_event_id)
      .executeTakeFirst();
    if (!last) throw notFound('mention');
    page = page.where((eb) =>
      eb(
        eb.refTuple('mentions.created_at', 'sequence', 'event_id'),
        '<',
        eb.tuple(last.created_at, last.sequence, last.id),
      ),
    );
  }
  const rows = await page.execute();
  const mentions = rows.slice(0, HUB_LIMITS.mentionPage).map(({ title, payload, ...entry }) => ({
    ...entry,
    session_title: title,
    excerpt: cutText(JSON.parse(payload).content, HUB_LIMITS.excerptCharacters),
  }));
  return { mentions, next_before_id: rows.length > mentions.length ? (mentions.at(-1)?.id ?? null) : null };
}

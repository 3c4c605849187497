import { HubError } from '../../contracts/errors.ts';
import type { IHubInput } from '../../contracts/inputs.ts';
import type { IHubAppended } from '../../contracts/results.ts';
import type { IActor } from '../../core/authentication/credentials.ts';
import { findEvent, requireRevision, type SessionLog } from '../../core/log/session-log.ts';
import { canSee, type IReader, requireWriter } from '../../core/permissions/rules.ts';
import { attemptOf, keyConflict } from '../../core/receipts.ts';
import { requireOffered } from '../agents/runtimes.ts';
import { checkMentions, saveMentions } from './mentions.ts';

async function checkQuote({ db, session }: SessionLog, reader: IReader, input: IHubInput<'append'>): Promise<void> {
  if (!input.reply_to_event_id) return;
  const quoted = await findEvent(db, session, input.reply_to_event_id);
  if (!quoted || !canSee(quoted, reader))
    throw new HubError('validation_error', 'reply_to_event_id is no event of this session.');
  if (quoted.visibility !== 'session' && input.visibility === 'session')
    throw new HubError('validation_error', 'A shared message cannot quote one that only the owner sees.');
}

/** It shares a transaction with other appends, so every refusal comes before its first write. */
export async function appendMessage(
  log: SessionLog,
  actor: IActor,
  reader: IReader,
  input: IHubInput<'append'>,
): Promise<IHubAppended> {
  const { db, session } = log;
  const attempt = attemptOf('append', actor.user_id, input);
  const earlier = await log.repeated(attempt);
  // An erased message's receipt keeps no digest of its text, so less of it can be compared.
  if (earlier && (earlier.type !== input.type || earlier.visibility !== input.visibility)) throw keyConflict();
  if (earlier) return { event: earlier, replayed: true };
  requireWriter(session, reader);
  await checkQuote(log, reader, input);
  await checkMentions(db, session.id, input.payload);
  const { content_revision } = session;
  const profile = input.type === 'agent_request' ? input.payload.execution_profile : undefined;
  if (profile) {
    requireRevision(session, input.content_revision);
    await requireOffered(db, session, actor.user_id, profile);
  }

  const { type, visibility, reply_to_event_id: replyTo } = input;
  const payload = profile ? { ...input.payload, content_revision } : input.payload;
  const event = log.append(actor, { type, payload, visibility, replyTo });
  log.remember(attempt, event);
  await saveMentions(db, session.project_id, event);
  if (profile) {
    const { runtime_id } = profile;
    const place = { event_id: event.id, session_id: session.id, sequence: event.sequence };
    await db
      .insertInto('agent_requests')
      .values({ ...place, user_id: actor.user_id, runtime_id, state: 'open', attempt_count: 0, content_revision })
      .execute();
    log.write.notices.add(`runtime ${runtime_id}`);
  }
  return { event, replayed: false };
}

// Appending a chat message or an agent request.

import { HubError, type IHubAppended, type IHubInput } from '../../contracts/index.ts';
import {
  canSee,
  findEvent,
  type IActor,
  type IAnswer,
  type ICall,
  type IReader,
  keyConflict,
  keyedWriteOf,
  requireRevision,
  requireWriter,
  type SessionLog,
} from '../../core/index.ts';
import { openRequest, requireOffered } from '../agents/index.ts';
import { checkMentions, saveMentions } from './mentions.ts';

/** Throws unless the writer can see the quoted event, and quoting it would reveal nothing to other readers. */
async function checkQuote({ db, session }: SessionLog, reader: IReader, input: IHubInput<'append'>): Promise<void> {
  if (!input.reply_to_event_id) return;
  const quoted = await findEvent(db, session, input.reply_to_event_id);
  if (!quoted || !canSee(quoted, reader))
    throw new HubError('validation_error', 'reply_to_event_id is not an event of this session.');
  if (quoted.visibility !== 'session' && input.visibility === 'session')
    throw new HubError('validation_error', 'A shared message cannot quote one that only the owner sees.');
}

/** Runs in a transaction shared with other appends, so every check comes before the first write. */
async function appendMessage(
  log: SessionLog,
  actor: IActor,
  reader: IReader,
  input: IHubInput<'append'>,
): Promise<IHubAppended> {
  const { db, session } = log;
  const attempt = keyedWriteOf('append', actor.user_id, input);
  const earlier = await log.findRepeat(attempt);
  // An erased message's receipt has no digest, so the type and the visibility are compared here.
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
  log.addReceipt(attempt, event);
  await saveMentions(db, session.project_id, event);
  if (profile) await openRequest(log, event, profile.runtime_id);
  return { event, replayed: false };
}

export function append({ hub, actor, input }: ICall<'append'>): IAnswer<'append'> {
  return hub.appends.add(actor, input.session_id, input.idempotency_key, (log: SessionLog, reader: IReader) =>
    appendMessage(log, actor, reader, input),
  );
}

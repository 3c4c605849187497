import type { VNode } from 'preact';
import type { IHubFields } from '../../../contracts/hub/inputs.ts';
import type { IHubActor, IHubEvent, IHubSession } from '../../../contracts/hub/values.ts';
import { Action } from '../../parts/action.tsx';
import { Icon } from '../../parts/icon.tsx';
import { Markdown } from '../../parts/markdown.tsx';
import { Problem } from '../../parts/states.tsx';
import { type IWork, useWork } from '../../state/hooks.ts';
import { harnessName } from '../parts/names.ts';
import { api, useOnce } from '../state/api.ts';
import { type IPhrase, t, timeOf } from '../state/language.ts';
import type { IRequestStatus, Transcript } from '../state/transcript.ts';

const EXCERPT_CHARACTERS = 200;
const HUES = 6;

const WORKING: Partial<Record<IRequestStatus, IPhrase>> = {
  waiting: 'Waiting for the agent',
  thinking: 'Thinking',
  running: 'Working',
  awaiting_approval: "Waiting for approval on its owner's machine",
};

const FAILURES = new Map<string | undefined, IPhrase>([
  ['context_changed', 'Stopped, because a message was deleted.'],
  ['attempts_exhausted', 'The agent went silent too often.'],
  ['uncertain', 'It is not known whether the agent finished. The request was not run again.'],
  ['interrupted', "It was stopped on its owner's machine."],
  ['quota_exhausted', "The agent's quota is used up."],
  ['provider_signed_out', 'The agent is signed out.'],
]);

interface IMessageProps {
  event: IHubEvent;
  session: IHubSession;
  me: IHubActor;
  transcript: Transcript;
  revision: number;
  isMarked: boolean;
  /** The latest of this person's requests, which alone can be asked again. */
  isLatestOwn: boolean;
  quote(): void;
}

function deletionNote({ deleted }: IHubEvent): string {
  return t(deleted?.reason === 'author' ? 'Message deleted' : 'Removed, as it may have repeated a deleted message');
}

function authorOf({ actor_user_id, actor_display_name }: IHubEvent): string {
  return actor_user_id === 'deleted-user' ? t('Deleted user') : actor_display_name;
}

function speakerOf(event: IHubEvent): string {
  const harness = event.runtime_provenance?.harness;
  return event.type === 'agent_response'
    ? t("{}'s {}", authorOf(event), harness ? harnessName(harness) : t('agent'))
    : authorOf(event);
}

/** A quote is a reference, so it shows its message as that is now. */
export function Quote({
  session_id,
  event_id,
  transcript,
  revision,
}: {
  session_id: string;
  event_id: string;
  transcript: Transcript;
  revision: number;
}): VNode {
  const known = transcript.find(event_id);
  const fetched = useOnce(
    `${event_id} ${revision}`,
    async () => known ?? (await api('readEvent', { session_id, event_id })).event,
  );
  const event = known ?? fetched.value;
  return (
    <blockquote class="excerpt grow">
      {event && <b>{speakerOf(event)} </b>}
      {event?.deleted ? deletionNote(event) : (event?.payload.content?.slice(0, EXCERPT_CHARACTERS) ?? '…')}
    </blockquote>
  );
}

function RequestState({
  event,
  session,
  me,
  transcript,
  revision,
  isLatestOwn,
  work,
}: IMessageProps & { work: IWork }): VNode {
  const { id: event_id, session_id, reply_to_event_id } = event;
  const { status, text, tools } = transcript.progressOf(event_id);
  const canSteer = session.can_write && event.actor_user_id === me.user_id && !event.payload.is_local_turn;
  const working = WORKING[status];
  const askAgain = (): Promise<unknown> => {
    const { content, mentions, execution_profile } = event.payload;
    const envelope = {
      session_id,
      reply_to_event_id,
      content_revision: revision,
      idempotency_key: `again:${event_id}:${revision}`,
    };
    return api('append', {
      ...envelope,
      type: 'agent_request',
      payload: { content, mentions, execution_profile },
    } as IHubFields<'append'>);
  };
  return (
    <>
      {tools.length > 0 && <small>{t('Tools used: {}', tools.length)}</small>}
      {text && (
        <div class="partial">
          <small>{t("{}'s {}", authorOf(event), harnessName(event.payload.execution_profile?.harness ?? ''))}</small>
          <Markdown text={text} />
        </div>
      )}
      <div class="buttons state">
        {working && (
          <span class="activity" role="status">
            <span class="spinner" /> {t(working)}
          </span>
        )}
        {status === 'paused' && <span class="badge warn">{t('Paused')}</span>}
        {canSteer && working && (
          <Action work={work} act={() => api('pause', { session_id, event_id })}>
            <Icon name="stop" /> {t('Pause')}
          </Action>
        )}
        {canSteer && isLatestOwn && (status === 'paused' || status === 'failed') && (
          <Action work={work} act={askAgain}>
            {t(status === 'paused' ? 'Resume' : 'Ask again')}
          </Action>
        )}
      </div>
    </>
  );
}

export function Message(props: IMessageProps): VNode {
  const { event, session, me, transcript, revision, isMarked, quote } = props;
  const { id: event_id, session_id, type, payload, deleted, reply_to_event_id } = event;
  const work = useWork();
  const isAnswer = type === 'agent_response';
  const asked = payload.execution_profile ?? (type === 'agent_request' ? event.runtime_provenance : null);
  const isNextToRequest =
    isAnswer && transcript.messages[transcript.messages.lastIndexOf(event) - 1]?.id === reply_to_event_id;
  const classes = [
    'message',
    isMarked && 'marked',
    payload.mentions?.some(({ user_id }) => user_id === me.user_id) && 'mentions-me',
  ];
  const remove = (): Promise<unknown> =>
    api('deleteMessage', { session_id, event_id, idempotency_key: `delete:${event_id}` });
  return (
    <article class={classes.filter(Boolean).join(' ')} data-sequence={event.sequence}>
      <span class={`avatar hue-${Number.parseInt(event.actor_user_id.slice(0, 2), 16) % HUES}`} aria-hidden="true">
        {isAnswer ? <Icon name="spark" /> : [...authorOf(event)][0]}
      </span>
      <div class="stack">
        <div class="buttons byline">
          <b>{speakerOf(event)}</b>
          {asked && (
            <span class="badge busy">
              {t(payload.is_local_turn ? 'asked {} locally' : 'asks {}', harnessName(asked.harness))}
            </span>
          )}
          {isAnswer && event.runtime_provenance?.model !== 'default' && (
            <small>{event.runtime_provenance?.model}</small>
          )}
          {event.visibility === 'owner_only' && <span class="badge warn">{t('For the owner only')}</span>}
          <time class="muted" dateTime={event.created_at}>
            {timeOf(event.created_at)}
          </time>
          {session.can_write && !deleted && (
            <span class="tools end">
              {event.visibility === 'session' && (
                <button type="button" class="quiet" onClick={quote}>
                  {t('Quote')}
                </button>
              )}
              {event.actor_user_id === me.user_id && (
                <Action
                  work={work}
                  class="quiet"
                  act={remove}
                  question={t(
                    'Delete this message? Every answer that an agent gave after it goes too, and running requests stop.',
                  )}
                >
                  {t('Delete')}
                </Action>
              )}
            </span>
          )}
        </div>
        {reply_to_event_id && !isNextToRequest && !deleted && (
          <Quote session_id={session_id} event_id={reply_to_event_id} transcript={transcript} revision={revision} />
        )}
        {deleted ? <i class="muted">{deletionNote(event)}</i> : payload.content && <Markdown text={payload.content} />}
        {payload.status === 'failed' && (
          <p class="problem">
            {t(FAILURES.get(payload.error?.code) ?? 'The agent failed ({}).', payload.error?.code ?? '')}
          </p>
        )}
        {type === 'agent_request' && !deleted && <RequestState {...props} work={work} />}
        <Problem message={work.error} />
      </div>
    </article>
  );
}

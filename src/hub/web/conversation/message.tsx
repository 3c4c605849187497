import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Markdown, TypedText } from '../../../shared/ui/markdown.tsx';
import { Problem } from '../../../shared/ui/states.tsx';
import type { IHubEvent } from '../../contracts/index.ts';
import { harnessName } from '../parts/names.ts';
import { api } from '../state/api.ts';
import { type IPhrase, t, timeOf } from '../state/language.ts';
import { authorOf, deletionNote, speakerOf } from './bylines.ts';
import { Quote } from './quote.tsx';
import { type IRequestProps, RequestState } from './request-state.tsx';

const HUES = 6;

const FAILURES = new Map<string | undefined, IPhrase>([
  ['context_changed', 'Stopped, because a message was deleted.'],
  ['attempts_exhausted', 'The agent went silent too often.'],
  ['uncertain', 'It is not known whether the agent finished. The request was not run again.'],
  ['interrupted', "It was stopped on its owner's machine."],
  ['quota_exhausted', "The agent's quota is used up."],
  ['provider_signed_out', 'The agent is signed out.'],
]);

interface IMessageProps extends IRequestProps {
  isMarked: boolean;
  previousId: string | undefined;
  quote(): void;
}

function Content({ event, showsSource }: { event: IHubEvent; showsSource: boolean }): VNode | null {
  const { content, status } = event.payload;
  if (event.deleted) return <i class="muted">{deletionNote(event)}</i>;
  if (!content) return status === 'completed' ? <i class="muted">{t('It finished without a message')}</i> : null;
  if (event.type !== 'agent_response') return <TypedText text={content} />;
  return showsSource ? <p class="source">{content}</p> : <Markdown text={content} />;
}

function Article(props: IMessageProps): VNode {
  const { event, session, me, transcript, revision, isMarked, previousId, quote } = props;
  const { id: event_id, session_id, type, payload, deleted, reply_to_event_id } = event;
  const work = useWork();
  const isAnswer = type === 'agent_response';
  const asked = payload.execution_profile ?? (type === 'agent_request' ? event.runtime_provenance : null);
  const isNextToRequest = isAnswer && previousId === reply_to_event_id;
  const [showsSource, setShowsSource] = useState(false);
  const canQuote = session.can_write && event.visibility === 'session';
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
          {!deleted && (
            <span class="tools end">
              {isAnswer && payload.content && (
                <button
                  type="button"
                  class="quiet"
                  aria-pressed={showsSource}
                  onClick={() => setShowsSource(!showsSource)}
                >
                  {t('Source')}
                </button>
              )}
              {canQuote && (
                <button type="button" class="quiet" onClick={quote}>
                  {t('Quote')}
                </button>
              )}
              {session.can_write && event.actor_user_id === me.user_id && (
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
          <Quote session={session} event_id={reply_to_event_id} transcript={transcript} revision={revision} />
        )}
        <Content event={event} showsSource={showsSource} />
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

/** A message. It is memoized, since a page can hold thousands. */
export function Message(props: IMessageProps): VNode {
  const { event, session, me, transcript, revision, isMarked, isLatestOwn } = props;
  const { status, text, tools } = transcript.progressOf(event.id);
  const progress = [status, text, tools.length, transcript.erasures];
  return useMemo(
    () => <Article {...props} />,
    [event, session.can_write, me.user_id, revision, isMarked, isLatestOwn, ...progress],
  );
}

import type { VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import type { IWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Markdown } from '../../../shared/ui/markdown.tsx';
import type { IHubActor, IHubEvent, IHubFields, IHubSession } from '../../contracts/index.ts';
import { harnessName } from '../parts/names.ts';
import { api } from '../state/api.ts';
import { type IPhrase, t } from '../state/language.ts';
import type { IRequestStatus, Transcript } from '../state/transcript.ts';
import { authorOf } from './bylines.ts';

const WORKING: Partial<Record<IRequestStatus, IPhrase>> = {
  waiting: 'Waiting for the agent',
  thinking: 'Thinking',
  running: 'Working',
  awaiting_approval: "Waiting for approval on its owner's machine",
};

export interface IRequestProps {
  event: IHubEvent;
  session: IHubSession;
  me: IHubActor;
  transcript: Transcript;
  revision: number;
  /** Whether this is the user's latest request, the only one that can be asked again. */
  isLatestOwn: boolean;
}

/** The progress of an agent request, with its author's buttons to pause it or ask again. */
export function RequestState({
  event,
  session,
  me,
  transcript,
  revision,
  isLatestOwn,
  work,
}: IRequestProps & { work: IWork }): VNode {
  const { id: event_id, session_id, reply_to_event_id } = event;
  const { status, text, tools } = transcript.progressOf(event_id);
  const canSteer = session.can_write && event.actor_user_id === me.user_id && !event.payload.is_local_turn;
  const working = WORKING[status];
  const askAgain = async (): Promise<unknown> => {
    const { content, execution_profile } = event.payload;
    const { members } = await api('listReaders', { session_id });
    // A mention of someone who has since left, or been renamed, becomes plain text.
    const mentions = event.payload.mentions?.filter(({ user_id, start, end }) => {
      const member = members.find((each) => each.user_id === user_id && each.session_visible !== false);
      return member?.display_name === content?.slice(start + 1, end);
    });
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

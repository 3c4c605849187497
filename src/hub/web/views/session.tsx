import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Empty, Loaded, Loading, Page, Scroller } from '../../../shared/ui/states.tsx';
import type { IHubActor, IHubSession } from '../../contracts/index.ts';
import { Composer } from '../conversation/composer.tsx';
import { draftOf } from '../conversation/draft.ts';
import { Message } from '../conversation/message.tsx';
import { Feed } from '../state/feed.ts';
import { t } from '../state/language.ts';
import { useRead } from '../state/queries.ts';
import { Readers, SessionSettings } from './session-dialogs.tsx';

interface IProps {
  me: IHubActor;
  /** The sequence of a message to scroll to. */
  sequence: number | undefined;
}

function whyReadOnly({ state, role }: IHubSession): string {
  return t(
    state === 'archived'
      ? 'This session is archived.'
      : role === 'viewer'
        ? 'Viewers only read.'
        : 'Only its creator writes in a solo session.',
  );
}

function Conversation({ session, me, sequence }: IProps & { session: IHubSession }): VNode {
  const feed = useMemo(() => new Feed(session, sequence ?? Infinity), []);
  const draft = draftOf(session.id);
  const [dialog, setDialog] = useState<'readers' | 'settings'>();
  const { transcript: shown, isLive, revision } = feed.view;
  useEffect(() => {
    feed.connect();
    return (): void => feed.close();
  }, []);
  useEffect(() => feed.checkAgainst(session.current_sequence), [session]);
  useEffect(() => void document.querySelector('.marked')?.scrollIntoView({ block: 'center' }), [shown !== undefined]);
  const isOwnSolo = session.mode === 'solo' && session.creator_user_id === me.user_id;
  const canManage = session.role === 'owner' || (isOwnSolo && session.role !== 'viewer');
  const latestOwn = shown?.messages.findLast(
    ({ type, actor_user_id }) => type === 'agent_request' && actor_user_id === me.user_id,
  );
  const common = { session, me, close: (): void => setDialog(undefined) };
  return (
    <>
      {shown && !isLive && (
        <p class="offline" role="status">
          <span class="spinner" /> {t('The hub is not answering. Reconnecting.')}
        </p>
      )}
      <header class="bar">
        <h1>{session.title}</h1>
        <span class="badge">{t(session.mode === 'solo' ? 'Solo' : 'Multi')}</span>
        <button
          type="button"
          class="quiet end"
          aria-label={t('Who can read this')}
          title={t('Who can read this')}
          onClick={() => setDialog('readers')}
        >
          <Icon name="people" />
        </button>
        {canManage && (
          <button
            type="button"
            class="quiet"
            aria-label={t('Session settings')}
            title={t('Session settings')}
            onClick={() => setDialog('settings')}
          >
            <Icon name="sliders" />
          </button>
        )}
      </header>
      <div class="timeline">
        <Scroller label={t('Conversation')} class="scroller">
          <div class="column" role="log" aria-busy={!isLive}>
            {!shown && <Loading what={t('Loading')} />}
            {shown && feed.hasEarlier && (
              <button type="button" class="quiet earlier" onClick={() => feed.showEarlier()}>
                {t('Show earlier')}
              </button>
            )}
            {shown?.messages.length === 0 && !feed.hasEarlier && (
              <Empty icon="chat" title={t('Nothing has been said yet')}>
                <p>{t('Chat starts no agent. One that you ask reads what was said before.')}</p>
              </Empty>
            )}
            {shown?.messages.map((event, index) => (
              <Message
                key={event.id}
                event={event}
                session={session}
                me={me}
                transcript={shown}
                revision={revision}
                isMarked={event.sequence === sequence}
                previousId={shown.messages[index - 1]?.id}
                isLatestOwn={event === latestOwn}
                quote={() => draft.change({ quoteId: event.id })}
              />
            ))}
          </div>
        </Scroller>
      </div>
      <div class="column dock">
        {session.can_write ? (
          <Composer session={session} feed={feed} draft={draft} />
        ) : (
          <p class="notice">{whyReadOnly(session)}</p>
        )}
      </div>
      {dialog === 'readers' && <Readers {...common} />}
      {dialog === 'settings' && <SessionSettings {...common} />}
    </>
  );
}

export function Session({ session_id, ...props }: IProps & { session_id: string }): VNode {
  const read = useRead('readSession', { session_id });
  if (read.value) return <Conversation session={read.value.session} {...props} />;
  return (
    <Page title={t('Session')}>
      <Loaded query={read} what={t('Loading')}>
        {() => <Empty icon="alert" title={t('This session is gone, or hidden from you')} />}
      </Loaded>
    </Page>
  );
}

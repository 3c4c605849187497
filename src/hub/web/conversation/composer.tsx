import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Problem } from '../../../shared/ui/states.tsx';
import type { IHubMember, IHubProfile, IHubSession } from '../../contracts/index.ts';
import { HUB_LIMITS } from '../../contracts/limits.ts';
import type { Feed } from '../state/feed.ts';
import { t } from '../state/language.ts';
import { useRead } from '../state/queries.ts';
import { ConnectAgent } from '../views/connect.tsx';
import { useAgentChoice } from './agent-choice.tsx';
import { type Draft, EMPTY_DRAFT } from './draft.ts';
import { Outbox, sendUnsent } from './outbox.tsx';
import { Quote } from './quote.tsx';

const SUGGESTIONS = 6;

/** The editor at the bottom of a session, which sends a chat message or asks an agent. */
export function Composer({ session, feed, draft }: { session: IHubSession; feed: Feed; draft: Draft }): VNode {
  const { id: session_id, project_id } = session;
  const { transcript, revision, isLive } = feed.view;
  const box = useRef<HTMLTextAreaElement>(null);
  const work = useWork();
  const { profile, pickers } = useAgentChoice(project_id);
  const readers = useRead('listReaders', { session_id }).value?.members ?? [];
  const [isConnecting, setConnecting] = useState(false);
  /** What follows the `@` before the caret, while a name is being typed. */
  const [typed, setTyped] = useState<string>();
  const [choice, setChoice] = useState(0);
  const fits = ({ display_name, session_visible }: IHubMember): boolean =>
    session_visible !== false && display_name.toLowerCase().includes(typed?.toLowerCase() ?? '');
  const suggested = typed === undefined ? [] : readers.filter(fits).slice(0, SUGGESTIONS);
  const isTooLong = new Blob([draft.content.text]).size > HUB_LIMITS.contentBytes;
  useEffect(() => box.current?.focus(), [draft.content.quoteId]);
  // When the hub is reachable again, resend the messages that failed meanwhile. An outbox left by an earlier visit
  // waits for a click.
  useEffect(() => {
    if (isLive && work.error && draft.content.unsent.length > 0) work.run(() => sendUnsent(session_id, draft));
  }, [isLive]);

  const onInput = ({ value, selectionStart }: HTMLTextAreaElement): void => {
    draft.change({ text: value });
    setTyped(
      value.slice(Math.max(0, selectionStart - 80), selectionStart).match(/(?<![\w.])[@＠]((?!\s)[^\n@＠]*)$/)?.[1],
    );
    setChoice(0);
  };
  const pick = ({ user_id, display_name }: IHubMember): void => {
    const area = box.current as HTMLTextAreaElement;
    area.setRangeText(`@${display_name} `, area.selectionStart - (typed?.length ?? 0) - 1, area.selectionStart, 'end');
    area.focus();
    draft.change({ text: area.value, picked: [{ user_id, display_name }, ...draft.content.picked] });
    setTyped(undefined);
  };
  const send = (chosen?: IHubProfile): void => {
    const { text, quoteId, picked, unsent } = draft.content;
    if (text.trim() === '' || isTooLong) return;
    const request = chosen && { profile: chosen, content_revision: revision };
    draft.change({ ...EMPTY_DRAFT, unsent: [...unsent, { text, quoteId, picked, request }] });
    setTyped(undefined);
    work.run(() => sendUnsent(session_id, draft));
  };
  const ask = (): void => (profile ? send(profile) : setConnecting(true));
  const onKeyDown = (event: KeyboardEvent): void => {
    const { key, shiftKey, ctrlKey, metaKey, isComposing } = event;
    const member = suggested[choice];
    if (isComposing || shiftKey) return;
    if (member && key === 'Escape') setTyped(undefined);
    else if (member && (key === 'ArrowDown' || key === 'ArrowUp'))
      setChoice((choice + (key === 'ArrowUp' ? suggested.length - 1 : 1)) % suggested.length);
    else if (member && (key === 'Enter' || key === 'Tab')) pick(member);
    else if (key !== 'Enter') return;
    else if (ctrlKey || metaKey) ask();
    else send();
    event.preventDefault();
  };
  const isBlocked = isTooLong || draft.content.text.trim() === '';
  return (
    <>
      <Problem
        message={isTooLong ? t('A message holds at most {} KiB.', HUB_LIMITS.contentBytes / 1024) : work.error}
      />
      <Outbox session_id={session_id} draft={draft} work={work} />
      <div class="composer">
        {suggested.length > 0 && (
          <fieldset class="skills" aria-label={t('Mention someone')}>
            {suggested.map((member, index) => (
              <button
                key={member.user_id}
                type="button"
                class="quiet"
                aria-pressed={index === choice}
                onClick={() => pick(member)}
              >
                {member.display_name}
              </button>
            ))}
          </fieldset>
        )}
        {draft.content.quoteId && transcript && (
          <div class="buttons">
            <Quote session={session} event_id={draft.content.quoteId} transcript={transcript} revision={revision} />
            <button
              type="button"
              class="quiet"
              aria-label={t('Remove the quote')}
              onClick={() => draft.change({ quoteId: null })}
            >
              <Icon name="close" />
            </button>
          </div>
        )}
        <textarea
          ref={box}
          aria-label={t('Message')}
          placeholder={t('Write to the team, or ask your agent. @ mentions someone')}
          value={draft.content.text}
          onInput={({ currentTarget }) => onInput(currentTarget)}
          onKeyDown={onKeyDown}
        />
        <div class="buttons">
          {pickers}
          <span class="grow" />
          <button type="button" title="Ctrl+Enter" aria-disabled={profile && isBlocked} onClick={ask}>
            <Icon name="spark" /> {t(profile ? 'Ask agent' : 'Connect an agent')}
          </button>
          <button type="button" class="primary" title="Enter" aria-disabled={isBlocked} onClick={() => send()}>
            {t('Send')}
          </button>
        </div>
      </div>
      {isConnecting && <ConnectAgent project_id={project_id} close={() => setConnecting(false)} />}
    </>
  );
}

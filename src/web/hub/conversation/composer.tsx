import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { IHubFields, IHubProfile } from '../../../contracts/hub/inputs.ts';
import type { IHubMember, IHubSession } from '../../../contracts/hub/values.ts';
import { Icon } from '../../parts/icon.tsx';
import { Problem } from '../../parts/states.tsx';
import { useWork } from '../../state/hooks.ts';
import { api, keyed, useRead } from '../state/api.ts';
import type { Feed } from '../state/feed.ts';
import { t } from '../state/language.ts';
import { ConnectAgent } from '../views/connect.tsx';
import { useAgentChoice } from './agent-choice.tsx';
import { EMPTY_DRAFT, type IDraft, mentionsIn } from './draft.ts';
import { Quote } from './message.tsx';

const SUGGESTIONS = 6;

export function Composer({ session, feed, draft }: { session: IHubSession; feed: Feed; draft: IDraft }): VNode {
  const { id: session_id, project_id } = session;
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
  useEffect(() => box.current?.focus(), [draft.quoteId]);

  const onInput = ({ value, selectionStart }: HTMLTextAreaElement): void => {
    draft.change({ text: value });
    setTyped(value.slice(Math.max(0, selectionStart - 80), selectionStart).match(/(?<![\w.])@([^\s@]*)$/)?.[1]);
    setChoice(0);
  };
  const pick = ({ user_id, display_name }: IHubMember): void => {
    const area = box.current as HTMLTextAreaElement;
    area.setRangeText(`${display_name} `, area.selectionStart - (typed?.length ?? 0), area.selectionStart, 'end');
    area.focus();
    draft.change({ text: area.value, picked: [{ user_id, display_name }, ...draft.picked] });
    setTyped(undefined);
  };
  const send = (execution_profile?: IHubProfile): void => {
    const { text: content, quoteId: reply_to_event_id } = draft;
    if (content.trim() === '') return;
    const mentions = mentionsIn(draft);
    const payload = { content, execution_profile, ...(mentions.length > 0 && { mentions }) };
    const kind = execution_profile
      ? { type: 'agent_request', content_revision: feed.revision }
      : { type: 'human_chat' };
    work.run(async (): Promise<void> => {
      await keyed(session_id, { session_id, ...kind, reply_to_event_id, payload }, (body) =>
        api('append', body as IHubFields<'append'>),
      );
      // What was typed meanwhile is kept.
      if (draft.text.startsWith(content)) draft.change({ ...EMPTY_DRAFT, text: draft.text.slice(content.length) });
      document.querySelector('.scroller')?.scrollTo({ top: 0 });
    });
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
  const isBlocked = work.isBusy || draft.text.trim() === '';
  return (
    <>
      <Problem message={work.error} />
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
        {draft.quoteId && feed.shown && (
          <div class="buttons">
            <Quote session_id={session_id} event_id={draft.quoteId} transcript={feed.shown} revision={feed.revision} />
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
          value={draft.text}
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

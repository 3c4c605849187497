import type { VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import type { IWork } from '../../../shared/ui/hooks.ts';
import type { IHubFields } from '../../contracts/index.ts';
import { api, isUnanswered, keyed } from '../state/api.ts';
import { t } from '../state/language.ts';
import { type Draft, type IUnsent, mentionsIn } from './draft.ts';

function append(session_id: string, message: IUnsent): Promise<unknown> {
  const { text: content, quoteId: reply_to_event_id, request } = message;
  const mentions = mentionsIn(message);
  const payload = { content, execution_profile: request?.profile, ...(mentions.length > 0 && { mentions }) };
  const kind = request ? { type: 'agent_request', content_revision: request.content_revision } : { type: 'human_chat' };
  return keyed(session_id, { session_id, ...kind, reply_to_event_id, payload }, (body) =>
    api('append', body as IHubFields<'append'>),
  );
}

async function sendInOrder(session_id: string, draft: Draft): Promise<void> {
  for (let next = draft.unsent[0]; next; next = draft.unsent[0]) {
    await append(session_id, next).catch((error: unknown): never => {
      if (!isUnanswered(error)) draft.takeBack();
      throw error;
    });
    draft.change({ unsent: draft.unsent.filter((each) => each !== next) });
    document.querySelector('.scroller')?.scrollTo({ top: 0 });
  }
}

/** Sends what is added meanwhile too. A message that is refused goes back to be edited, and one in doubt stays. */
export function sendUnsent(session_id: string, draft: Draft): Promise<void> {
  draft.sending ??= sendInOrder(session_id, draft).finally((): void => {
    draft.sending = undefined;
    draft.change({});
  });
  return draft.sending;
}

export function Outbox({ session_id, draft, work }: { session_id: string; draft: Draft; work: IWork }): VNode | null {
  if (draft.unsent.length === 0) return null;
  return (
    <div class="buttons unsent">
      <span class="excerpt grow muted">{draft.unsent.map(({ text }) => text).join(' · ')}</span>
      {draft.sending ? (
        <span class="spinner" role="status" aria-label={t('Sending')} />
      ) : (
        <>
          <Action work={work} class="quiet" act={async () => draft.takeBack()}>
            {t('Edit')}
          </Action>
          <Action work={work} act={() => sendUnsent(session_id, draft)}>
            {t('Send again')}
          </Action>
        </>
      )}
    </div>
  );
}

// The outbox, which sends a session's messages in order and shows those that the hub has not confirmed.

import type { VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import type { IWork } from '../../../shared/ui/hooks.ts';
import type { IHubFields } from '../../contracts/index.ts';
import { api } from '../state/api.ts';
import { mayHaveBeenAccepted, withIdempotencyKey } from '../state/idempotency.ts';
import { t } from '../state/language.ts';
import type { Draft, IUnsent } from './draft.ts';
import { mentionsIn } from './mentions.ts';

function append(session_id: string, message: IUnsent): Promise<unknown> {
  const { text: content, quoteId: reply_to_event_id, request } = message;
  const mentions = mentionsIn(content, message.picked);
  const payload = { content, execution_profile: request?.profile, ...(mentions.length > 0 && { mentions }) };
  const kind = request ? { type: 'agent_request', content_revision: request.content_revision } : { type: 'human_chat' };
  return withIdempotencyKey(session_id, { session_id, ...kind, reply_to_event_id, payload }, (body) =>
    api('append', body as IHubFields<'append'>),
  );
}

async function sendInOrder(session_id: string, draft: Draft): Promise<void> {
  for (let next = draft.content.unsent[0]; next; next = draft.content.unsent[0]) {
    await append(session_id, next).catch((error: unknown): never => {
      if (!mayHaveBeenAccepted(error)) draft.takeBack();
      throw error;
    });
    draft.change({ unsent: draft.content.unsent.filter((each) => each !== next) });
    document.querySelector('.scroller')?.scrollTo({ top: 0 });
  }
}

/**
 * Sends the outbox, including messages added meanwhile. After a refusal, they return to the editor. After a failure
 * that may have been accepted, they stay, to be sent again with the same key.
 */
export function sendUnsent(session_id: string, draft: Draft): Promise<void> {
  draft.sending.value ??= sendInOrder(session_id, draft).finally((): void => {
    draft.sending.value = undefined;
  });
  return draft.sending.value;
}

export function Outbox({ session_id, draft, work }: { session_id: string; draft: Draft; work: IWork }): VNode | null {
  if (draft.content.unsent.length === 0) return null;
  return (
    <div class="buttons unsent">
      <span class="excerpt grow muted">{draft.content.unsent.map(({ text }) => text).join(' · ')}</span>
      {draft.sending.value ? (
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

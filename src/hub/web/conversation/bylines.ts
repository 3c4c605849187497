// The labels on a message: who wrote it, or why it is gone.

import type { IHubEvent } from '../../contracts/index.ts';
import { harnessName } from '../parts/names.ts';
import { t } from '../state/language.ts';

export function deletionNote({ deleted }: IHubEvent): string {
  return t(deleted?.reason === 'author' ? 'Message deleted' : 'Removed, as it may have repeated a deleted message');
}

export function authorOf({ actor_user_id, actor_display_name }: IHubEvent): string {
  return actor_user_id === 'deleted-user' ? t('Deleted user') : actor_display_name;
}

export function speakerOf(event: IHubEvent): string {
  const harness = event.runtime_provenance?.harness;
  return event.type === 'agent_response'
    ? t("{}'s {}", authorOf(event), harness ? harnessName(harness) : t('agent'))
    : authorOf(event);
}

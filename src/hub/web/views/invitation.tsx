import type { VNode } from 'preact';
import { useQuery } from '../../../shared/ui/query.ts';
import { href } from '../../../shared/ui/route.ts';
import { Loaded } from '../../../shared/ui/states.tsx';
import type { IHubActor } from '../../contracts/index.ts';
import { Form } from '../parts/form.tsx';
import { roleName } from '../parts/names.ts';
import { Entrance } from '../parts/preferences.tsx';
import { api } from '../state/api.ts';
import { t } from '../state/language.ts';

/** The screen that an invitation link opens. Leaving it replaces the address, to keep the secret out of the history. */
export function Invitation({ invite_token, me }: { invite_token: string; me: IHubActor }): VNode {
  const preview = useQuery(invite_token, () => api('previewInvitation', { invite_token }));
  const join = async (): Promise<void> => {
    // An earlier try may have been accepted, and its answer lost.
    const { already_member, project } = await api('previewInvitation', { invite_token });
    if (!already_member) await api('acceptInvitation', { invite_token });
    location.replace(href('p', project.id));
  };
  return (
    <Entrance title={preview.value?.project.title ?? t('Invitation')}>
      <Loaded query={preview} what={t('Loading')}>
        {({ inviter_display_name, role, already_member }) => (
          <Form action={t(already_member ? 'Open the project' : 'Join')} submit={join}>
            <p>
              {already_member
                ? t('You are a member already.')
                : t('{} invites you, with the role {}.', inviter_display_name, roleName(role))}
            </p>
            <small>{t('You are signed in as {}.', me.display_name)}</small>
          </Form>
        )}
      </Loaded>
      <button type="button" class="quiet" onClick={() => location.replace(href())}>
        {t('Not now')}
      </button>
    </Entrance>
  );
}

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { useQuery } from '../../../shared/ui/query.ts';
import { Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import type { IHubActor } from '../../contracts/index.ts';
import { forgetDrafts } from '../conversation/draft.ts';
import { Dialog, Field, Form, type IEntered } from '../parts/form.tsx';
import { api } from '../state/api.ts';
import { t, timeOf } from '../state/language.ts';
import { useRead } from '../state/queries.ts';

function Deletion({ close }: { close(): void }): VNode {
  const preview = useQuery('deletion', () => api('previewDeletion', {}));
  const remove = (entered: IEntered): Promise<unknown> =>
    api('deleteAccount', { confirmation: entered('confirmation') as 'DELETE' });
  return (
    <Dialog title={t('Delete account')} close={close}>
      <Loaded query={preview} what={t('Loading')}>
        {({ owned_projects, solo_session_count, shared_event_count, device_count }) =>
          owned_projects.length > 0 ? (
            <p>
              {t(
                'First transfer or delete the projects that you own: {}.',
                owned_projects.map(({ title }) => title).join(', '),
              )}
            </p>
          ) : (
            <Form action={t('Delete for good')} submit={remove}>
              <p>
                {t(
                  'Solo sessions to be deleted: {}. Devices to be revoked: {}. Shared events that stay, without your name: {}.',
                  solo_session_count,
                  device_count,
                  shared_event_count,
                )}
              </p>
              <Field label={t('Type DELETE to confirm')} name="confirmation" pattern="DELETE" autocomplete="off" />
            </Form>
          )
        }
      </Loaded>
    </Dialog>
  );
}

/** The user's name and devices, with signing out and deleting the account. */
export function Account({ me }: { me: IHubActor }): VNode {
  const devices = useRead('listDevices', {});
  const [isDeleting, setDeleting] = useState(false);
  const work = useWork();
  const aside = (
    <Action work={work} class="end" act={() => api('logout', {}).then(forgetDrafts)}>
      {t('Sign out')}
    </Action>
  );
  return (
    <Page title={t('Account')} aside={aside}>
      <Problem message={work.error} />
      <section class="card inline" aria-label={t('Your name')}>
        <Form action={t('Rename')} submit={(entered) => api('renameAccount', { display_name: entered('name') })}>
          <Field label={t('Your name')} name="name" maxLength={80} defaultValue={me.display_name} />
        </Form>
      </section>
      <section class="card" aria-label={t('Devices')}>
        <h2>{t('Devices')}</h2>
        <Loaded query={devices} what={t('Loading')}>
          {(found) => (
            <ul class="rows stack tight">
              {found?.devices.map(({ id, kind, name, created_at }) => (
                <li key={id}>
                  <Icon name={kind === 'native' ? 'terminal' : 'person'} /> {name}{' '}
                  <span class="muted grow">{t('since {}', timeOf(created_at))}</span>
                  {id === me.device_id ? (
                    <span class="badge">{t('This browser')}</span>
                  ) : (
                    <Action
                      work={work}
                      class="quiet"
                      act={() => api('revokeDevice', { device_id: id })}
                      question={t('Revoke {}?', name)}
                    >
                      {t('Revoke')}
                    </Action>
                  )}
                </li>
              ))}
            </ul>
          )}
        </Loaded>
      </section>
      <div class="buttons">
        <button type="button" class="danger" onClick={() => setDeleting(true)}>
          {t('Delete account')}
        </button>
      </div>
      {isDeleting && <Deletion close={() => setDeleting(false)} />}
    </Page>
  );
}

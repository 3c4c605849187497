import type { VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { go } from '../../../shared/ui/route.ts';
import { Loaded, Problem } from '../../../shared/ui/states.tsx';
import type { IHubActor, IHubMember, IHubSession } from '../../contracts/index.ts';
import { Dialog, Field, Form, type IEntered, Select } from '../parts/form.tsx';
import { roleName } from '../parts/names.ts';
import { api } from '../state/api.ts';
import { withIdempotencyKey } from '../state/idempotency.ts';
import { t } from '../state/language.ts';
import { useRead } from '../state/queries.ts';

interface IProps {
  session: IHubSession;
  me: IHubActor;
  close(): void;
}

/**
 * Lists a session's readers. The hub sends `session_visible` only to whoever may change it, and only they get switches.
 */
export function Readers({ session: { id: session_id }, me, close }: IProps): VNode {
  const readers = useRead('listReaders', { session_id });
  const work = useWork();
  const toggle = ({ user_id, session_visible, visibility_revision: expected_revision = 0 }: IHubMember): void =>
    work.run(() =>
      withIdempotencyKey('visibility', { session_id, user_id, visible: !session_visible, expected_revision }, (body) =>
        api('setVisibility', body),
      ).finally(readers.reload),
    );
  return (
    <Dialog title={t('Who can read this')} close={close}>
      <Loaded query={readers} what={t('Loading')}>
        {(found) => (
          <ul class="rows stack tight">
            {found?.members.map((member) => (
              <li key={member.user_id}>
                <span class="grow title">{member.display_name}</span> <span class="badge">{roleName(member.role)}</span>
                {member.session_visible !== undefined && member.user_id !== me.user_id && (
                  <button
                    type="button"
                    role="switch"
                    aria-checked={member.session_visible}
                    aria-label={t('{} can read this', member.display_name)}
                    aria-disabled={work.isBusy}
                    onClick={({ detail }) => detail < 2 && toggle(member)}
                  />
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <Problem message={work.error} />
    </Dialog>
  );
}

export function SessionSettings({ session, me, close }: IProps): VNode {
  const { id: session_id, title, mode, state, role } = session;
  const work = useWork();
  const isCreator = session.creator_user_id === me.user_id;
  const save = (entered: IEntered): Promise<void> =>
    api('changeSession', {
      session_id,
      title: entered('title'),
      mode: (entered('mode') || undefined) as IHubSession['mode'],
    }).then(close);
  const remove = (): Promise<void> => api('deleteSession', { session_id }).then(() => go('p', session.project_id));
  const canChange = isCreator || mode === 'multi';
  return (
    <Dialog title={t('Session settings')} close={close}>
      {canChange && (
        <Form action={t('Save')} submit={save}>
          <Field label={t('Name')} name="title" maxLength={200} defaultValue={title} />
          {isCreator && role === 'owner' && (
            <Select
              label={t('Who writes')}
              name="mode"
              defaultValue={mode}
              options={[
                ['multi', t('Multi')],
                ['solo', t('Solo')],
              ]}
            />
          )}
        </Form>
      )}
      <div class="buttons">
        {canChange && (
          <Action
            work={work}
            act={() =>
              api('changeSession', { session_id, state: state === 'active' ? 'archived' : 'active' }).then(close)
            }
          >
            {t(state === 'active' ? 'Archive' : 'Bring back')}
          </Action>
        )}
        <Action work={work} class="danger" act={remove} question={t('Delete {}, for everyone?', title)}>
          {t('Delete session')}
        </Action>
      </div>
      <Problem message={work.error} />
    </Dialog>
  );
}

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { Code } from '../../../shared/ui/code.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Loaded, Problem } from '../../../shared/ui/states.tsx';
import type { IHubActor, IHubMember, IHubProject } from '../../contracts/index.ts';
import { Form, type IEntered, Select } from '../parts/form.tsx';
import { roleName } from '../parts/names.ts';
import { api } from '../state/api.ts';
import { withIdempotencyKey } from '../state/idempotency.ts';
import { t, timeOf } from '../state/language.ts';
import { useRead } from '../state/queries.ts';

const GUEST_ROLES = ['participant', 'viewer'] as const;
type IGuestRole = (typeof GUEST_ROLES)[number];

function Member({ project, member, me }: { project: IHubProject; member: IHubMember; me: IHubActor }): VNode {
  const work = useWork();
  const { user_id, display_name: name, role } = member;
  const project_id = project.id;
  const transfer = (): Promise<unknown> =>
    withIdempotencyKey('transfer', { project_id, target_user_id: user_id }, (body) => api('transferProject', body));
  return (
    <li>
      <span class="grow title">
        {name} {user_id === me.user_id && <small>{t('(you)')}</small>}
      </span>
      {project.role === 'owner' && role !== 'owner' ? (
        <>
          {role === 'participant' && (
            <Action
              work={work}
              class="quiet"
              act={transfer}
              question={t('Make {} the owner? You will be a participant.', name)}
            >
              {t('Make owner')}
            </Action>
          )}
          <Action
            work={work}
            class="quiet"
            act={() => api('removeMember', { project_id, user_id })}
            question={t('Remove {} from the project?', name)}
          >
            {t('Remove')}
          </Action>
          <select
            aria-label={t('Role of {}', name)}
            value={role}
            onChange={({ currentTarget }) =>
              work.run(() => api('setRole', { project_id, user_id, role: currentTarget.value as IGuestRole }))
            }
          >
            {GUEST_ROLES.map((each) => (
              <option key={each} value={each}>
                {roleName(each)}
              </option>
            ))}
          </select>
        </>
      ) : (
        <span class="badge">{roleName(role)}</span>
      )}
      <Problem message={work.error} />
    </li>
  );
}

export function Members({ project, me }: { project: IHubProject; me: IHubActor }): VNode {
  const members = useRead('listMembers', { project_id: project.id });
  return (
    <section class="card" aria-label={t('Members')}>
      <h2>{t('Members')}</h2>
      <Loaded query={members} what={t('Loading')}>
        {(found) => (
          <ul class="rows stack tight">
            {found?.members.map((member) => (
              <Member key={member.user_id} project={project} member={member} me={me} />
            ))}
          </ul>
        )}
      </Loaded>
    </section>
  );
}

export function Invitations({ project_id }: { project_id: string }): VNode {
  const unused = useRead('listInvitations', { project_id }).value?.invitations ?? [];
  const [made, setMade] = useState<{ id: string; link: string }>();
  const work = useWork();
  const invite = async (entered: IEntered): Promise<void> => {
    const { invitation, invite_token } = await api('invite', {
      project_id,
      role: entered('role') as IGuestRole,
      ttl: entered('ttl') as '24h',
    });
    setMade({ id: invitation.id, link: `${location.origin}/app/#invite=${invite_token}` });
  };
  return (
    <section class="card inline" aria-label={t('Invitations')}>
      <h2>{t('Invitations')}</h2>
      <Form action={t('Make a link')} submit={invite}>
        <Select label={t('Role')} name="role" options={GUEST_ROLES.map((role) => [role, roleName(role)])} />
        <Select
          label={t('Good for')}
          name="ttl"
          defaultValue="24h"
          options={[
            ['1h', t('An hour')],
            ['24h', t('A day')],
            ['7d', t('A week')],
          ]}
        />
      </Form>
      {made && unused.some(({ id }) => id === made.id) && (
        <>
          <Code text={made.link} />
          <small>{t('It lets one person in, and is shown only now.')}</small>
        </>
      )}
      <Problem message={work.error} />
      {unused.length > 0 && (
        <ul class="rows stack tight">
          {unused.map(({ id, role, expires_at }) => (
            <li key={id}>
              {roleName(role)} <span class="muted grow">{t('until {}', timeOf(expires_at))}</span>
              <Action work={work} class="quiet" act={() => api('revokeInvitation', { project_id, invitation_id: id })}>
                {t('Withdraw')}
              </Action>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}

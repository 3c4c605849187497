import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { go } from '../../../shared/ui/route.ts';
import { Empty, Loading, Page, Problem } from '../../../shared/ui/states.tsx';
import type { IHubActor, IHubProject } from '../../contracts/index.ts';
import { Field, Form, type IEntered } from '../parts/form.tsx';
import { NewSession } from '../sidebar.tsx';
import { api } from '../state/api.ts';
import { withIdempotencyKey } from '../state/idempotency.ts';
import { t } from '../state/language.ts';
import { useRead } from '../state/queries.ts';
import { Agents, ConnectAgent } from './connect.tsx';
import { Invitations, Members } from './members.tsx';

export function NewProject({ isFirst }: { isFirst: boolean }): VNode {
  const create = async (entered: IEntered): Promise<void> => {
    const { project } = await withIdempotencyKey('new project', { title: entered('title') }, (body) =>
      api('createProject', body),
    );
    go('p', project.id);
  };
  return (
    <Page title={t('New project')}>
      <div class="narrow stack">
        <p class="muted">{t('A project is a team and its conversations. Each member brings their own agents.')}</p>
        <Form action={t('Create')} submit={create}>
          <Field label={t('Project name')} name="title" maxLength={200} autocomplete="off" />
        </Form>
        {isFirst && <p class="muted">{t("To join someone else's, open the link that they sent you.")}</p>}
      </div>
    </Page>
  );
}

/** Shown for a project that is not in the user's list. It asks the hub, since the list may only be out of date. */
export function MissingProject({ project_id }: { project_id: string }): VNode {
  const isGone = useRead('readProject', { project_id }).value === null;
  return (
    <Page title={t('Project')}>
      {isGone ? (
        <Empty icon="alert" title={t('This project is gone, or you are not in it')} />
      ) : (
        <Loading what={t('Loading')} />
      )}
    </Page>
  );
}

function OwnAgents({ project_id }: { project_id: string }): VNode {
  const runtimes = useRead('listRuntimes', { project_id }).value?.runtimes ?? [];
  const [isConnecting, setConnecting] = useState(false);
  return (
    <section class="card" aria-label={t('Your agents')}>
      <div class="buttons">
        <h2 class="grow">{t('Your agents')}</h2>
        <button type="button" onClick={() => setConnecting(true)}>
          {t('Connect an agent')}
        </button>
      </div>
      {runtimes.length > 0 ? (
        <Agents runtimes={runtimes} />
      ) : (
        <p class="muted">{t('They run on your own machine, and answer only your requests.')}</p>
      )}
      {isConnecting && <ConnectAgent project_id={project_id} close={() => setConnecting(false)} />}
    </section>
  );
}

/** A project's members, invitations and settings, and the user's own agents. */
export function Project({ project, me }: { project: IHubProject; me: IHubActor }): VNode {
  const { id: project_id, title, role } = project;
  const [isCreating, setCreating] = useState(false);
  const work = useWork();
  const aside = role !== 'viewer' && (
    <button type="button" class="primary end" onClick={() => setCreating(true)}>
      <Icon name="plus" /> {t('Start a session')}
    </button>
  );
  return (
    <Page title={title} aside={aside}>
      <Members project={project} me={me} />
      {role === 'owner' && <Invitations project_id={project_id} />}
      {role !== 'viewer' && <OwnAgents project_id={project_id} />}
      {role === 'owner' && (
        <section class="card inline" aria-label={t('Project')}>
          <Form
            action={t('Rename')}
            submit={(entered) => api('renameProject', { project_id, title: entered('title') })}
          >
            <Field label={t('Project name')} name="title" maxLength={200} defaultValue={title} />
          </Form>
        </section>
      )}
      <div class="buttons">
        {role === 'owner' ? (
          <Action
            work={work}
            class="danger"
            act={() => api('deleteProject', { project_id }).then(() => go())}
            question={t('Delete {} and all its sessions, for everyone?', title)}
          >
            {t('Delete project')}
          </Action>
        ) : (
          <Action
            work={work}
            class="danger"
            act={() => api('removeMember', { project_id, user_id: me.user_id }).then(() => go())}
            question={t('Leave {}?', title)}
          >
            {t('Leave project')}
          </Action>
        )}
        <Problem message={work.error} />
      </div>
      {isCreating && <NewSession project={project} close={() => setCreating(false)} />}
    </Page>
  );
}

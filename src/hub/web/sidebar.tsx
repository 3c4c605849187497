import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Icon, type IIconName } from '../../shared/ui/icon.tsx';
import { currentHash, go, href } from '../../shared/ui/route.ts';
import type { IHubActor, IHubProject, IHubSession } from '../contracts/index.ts';
import { Dialog, Field, Form, type IEntered } from './parts/form.tsx';
import { Preferences } from './parts/preferences.tsx';
import { api } from './state/api.ts';
import { withIdempotencyKey } from './state/idempotency.ts';
import { t } from './state/language.ts';
import { useRead } from './state/queries.ts';
import { isNewMention, isUnread } from './state/unread.ts';

/** A link in the sidebar, with a dot if it has something unread. */
function NavLink({
  to,
  icon,
  text,
  hasNews,
}: {
  to: string;
  icon: IIconName;
  text: string;
  hasNews?: boolean | undefined;
}): VNode {
  const isCurrent = currentHash() === to || (to.includes('/s/') && currentHash().startsWith(to));
  return (
    <li>
      <a href={to} aria-current={isCurrent && 'page'}>
        <Icon name={icon} /> <span class="grow title">{text}</span>
        {hasNews && !isCurrent && <span class="dot good" role="img" aria-label={t('Unread')} />}
      </a>
    </li>
  );
}

export function NewSession({ project, close }: { project: IHubProject; close(): void }): VNode {
  const isOwner = project.role === 'owner';
  const create = async (entered: IEntered): Promise<void> => {
    const fields = { project_id: project.id, title: entered('title'), mode: entered('mode') as IHubSession['mode'] };
    const { session } = await withIdempotencyKey('new session', fields, (body) => api('createSession', body));
    close();
    go('p', project.id, 's', session.id);
  };
  return (
    <Dialog title={t('New session')} close={close}>
      <Form action={t('Create')} submit={create}>
        <Field label={t('Name')} name="title" maxLength={200} autocomplete="off" />
        <fieldset>
          <legend>{t('Who writes')}</legend>
          {isOwner && (
            <label class="choice">
              <input type="radio" name="mode" value="multi" defaultChecked />
              <span>
                {t('Multi')} <small>{t('The owner and every participant')}</small>
              </span>
            </label>
          )}
          <label class="choice">
            <input type="radio" name="mode" value="solo" defaultChecked={!isOwner} />
            <span>
              {t('Solo')} <small>{t('You alone. The others can read it, until you hide it')}</small>
            </span>
          </label>
        </fieldset>
      </Form>
    </Dialog>
  );
}

function Sessions({ project }: { project: IHubProject }): VNode {
  const [isCreating, setCreating] = useState(false);
  const sessions = useRead('listSessions', { project_id: project.id }).value?.sessions ?? [];
  const [mention] = useRead('listMentions', { project_id: project.id }).value?.mentions ?? [];
  const listed = (state: IHubSession['state']): VNode[] =>
    sessions
      .filter((session) => session.state === state)
      .map((session) => (
        <NavLink
          key={session.id}
          to={href('p', project.id, 's', session.id)}
          icon={session.mode === 'solo' ? 'person' : 'chat'}
          text={session.title}
          hasNews={isUnread(session)}
        />
      ));
  return (
    <>
      <ul class="places">
        <NavLink to={href('p', project.id)} icon="people" text={t('People and agents')} />
        <NavLink
          to={href('p', project.id, 'mentions')}
          icon="bell"
          text={t('Mentions')}
          hasNews={mention && isNewMention(project.id, mention)}
        />
      </ul>
      <div class="sessions places">
        <div class="buttons">
          <h2 class="grow">{t('Sessions')}</h2>
          {project.role !== 'viewer' && (
            <button
              type="button"
              class="quiet"
              aria-label={t('New session')}
              title={t('New session')}
              onClick={() => setCreating(true)}
            >
              <Icon name="plus" />
            </button>
          )}
        </div>
        <ul>{listed('active')}</ul>
        {listed('archived').length > 0 && <h2>{t('Archived')}</h2>}
        <ul>{listed('archived')}</ul>
      </div>
      {isCreating && <NewSession project={project} close={() => setCreating(false)} />}
    </>
  );
}

export function Sidebar({
  me,
  projects,
  project,
}: {
  me: IHubActor;
  projects: IHubProject[];
  project: IHubProject | undefined;
}): VNode {
  return (
    <nav class="sidebar" id="sidebar" aria-label={t('Projects and sessions')}>
      <div class="brand">
        <img src="icon.svg" alt="" />
        {project ? (
          <select
            class="grow"
            aria-label={t('Project')}
            value={project.id}
            onChange={({ currentTarget }) => go('p', currentTarget.value)}
          >
            {projects.map(({ id, title }) => (
              <option key={id} value={id}>
                {title}
              </option>
            ))}
          </select>
        ) : (
          <b class="grow">Agent HQ</b>
        )}
        <a class="button quiet" href={href('new')} aria-label={t('New project')} title={t('New project')}>
          <Icon name="plus" />
        </a>
      </div>
      {project ? <Sessions project={project} /> : <div class="sessions" />}
      <div class="buttons foot">
        <a class="button quiet grow" href={href('account')} title={t('Account')}>
          <Icon name="person" /> <span class="grow title">{me.display_name}</span>
        </a>
        <Preferences />
      </div>
    </nav>
  );
}

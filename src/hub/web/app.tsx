import { Fragment, type VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Frame } from '../../shared/ui/frame.tsx';
import { useQuery } from '../../shared/ui/query.ts';
import { currentHash, currentRoute, href } from '../../shared/ui/route.ts';
import { Loaded } from '../../shared/ui/states.tsx';
import { isHubError } from '../contracts/errors.ts';
import type { IHubActor, IHubSignIn } from '../contracts/index.ts';
import { keepDraftsOf } from './conversation/draft.ts';
import { Entrance } from './parts/preferences.tsx';
import { Sidebar } from './sidebar.tsx';
import { api, LISTS_TOPIC, SIGNED_OUT_TOPIC } from './state/api.ts';
import { locale, t } from './state/language.ts';
import { useRead } from './state/queries.ts';
import { Account } from './views/account.tsx';
import { Invitation } from './views/invitation.tsx';
import { Mentions } from './views/mentions.tsx';
import { MissingProject, NewProject, Project } from './views/project.tsx';
import { Session } from './views/session.tsx';
import { AccountLink, SignIn } from './views/sign-in.tsx';

/** The signed-in page: the sidebar, and the view that the address selects. */
function Workspace({ me }: { me: IHubActor }): VNode {
  const route = currentRoute();
  const [place, projectId, part, sessionId, sequence] = route;
  const projects = useRead('listProjects', {});
  const all = projects.value?.projects ?? [];
  const [lastId, setLastId] = useState<string>();
  const project = all.find(({ id }) => id === (place === 'p' ? projectId : lastId)) ?? all[0];
  useEffect(() => setLastId(project?.id), [project?.id]);
  const view = (): VNode => {
    if (place === 'account') return <Account me={me} />;
    if (place === 'p' && projectId && project?.id !== projectId) return <MissingProject project_id={projectId} />;
    if (place === 'new' || !project) return <NewProject isFirst={!project} />;
    if (part === 's' && sessionId)
      return <Session session_id={sessionId} me={me} sequence={Number(sequence) || undefined} />;
    return part === 'mentions' ? (
      <Mentions project={project} />
    ) : (
      <Project key={project.id} project={project} me={me} />
    );
  };
  const path = route.join('/');
  return (
    <Frame
      path={path}
      menuLabel={t('Projects and sessions')}
      sidebar={<Sidebar me={me} projects={all} project={project} />}
    >
      {projects.value ? (
        <Fragment key={path}>{view()}</Fragment>
      ) : (
        <Loaded query={projects} what={t('Loading')} children={view} />
      )}
    </Frame>
  );
}

/** Returns the signed-in user, or null if there is none. */
function readMe(): Promise<IHubActor | null> {
  return api('me', {}).catch((error: unknown): null => {
    if (isHubError(error, 'unauthorized')) return null;
    throw error;
  });
}

/** Chooses between an account link, the sign-in form, an invitation and the workspace. */
export function App(): VNode {
  // While nobody is signed in, reloading would only be refused again.
  const me = useQuery('me', readMe, {
    topics: [LISTS_TOPIC, SIGNED_OUT_TOPIC],
    followsTopics: (actor) => Boolean(actor),
  });
  if (me.value) keepDraftsOf(me.value.user_id);
  const secrets = new URLSearchParams(currentHash().slice(1));
  const link = secrets.get('account');
  const invitation = secrets.get('invite');
  const onSignIn = ({ actor }: IHubSignIn): void => {
    me.setValue(actor);
    if (link) location.replace(href());
  };
  if (link) return <AccountLink link_token={link} onSignIn={onSignIn} />;
  if (me.value === undefined)
    return (
      <Entrance title="Agent HQ">
        <Loaded query={me} what={t('Loading')} children={() => null} />
      </Entrance>
    );
  if (me.value === null) return <SignIn isInvited={invitation !== null} onSignIn={onSignIn} />;
  return invitation ? (
    <Invitation invite_token={invitation} me={me.value} />
  ) : (
    <Workspace key={`${me.value.user_id} ${locale()}`} me={me.value} />
  );
}

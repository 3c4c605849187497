import { useSignal } from '@preact/signals';
import type { ComponentChildren, VNode } from 'preact';
import { age } from '../../shared/base/time.ts';
import { Action } from '../../shared/ui/action.tsx';
import { useWork } from '../../shared/ui/hooks.ts';
import { Icon } from '../../shared/ui/icon.tsx';
import { currentHash, href } from '../../shared/ui/route.ts';
import { Loading, Problem, toneOf } from '../../shared/ui/states.tsx';
import { toggleTheme } from '../../shared/ui/theme.ts';
import { now } from './parts/clock.ts';
import { commonPlaces, type IPlace, PROJECT_PLACES } from './places.ts';
import { connection } from './state/connection.ts';
import { canAskToNotify } from './state/notifications.ts';
import { type Project, ProjectContext } from './state/project.ts';
import { callServer } from './state/server.ts';
import { type ISessionRow, useSessions } from './state/sessions.ts';

const GROUPS = ['Needs you', 'Working', 'Recent'] as const;

function groupOf({ needsPerson, state }: ISessionRow): (typeof GROUPS)[number] {
  return needsPerson ? 'Needs you' : state === 'running' || state === 'starting' ? 'Working' : 'Recent';
}

function Row({ row: { link, title, preview, provider, state, isExternal, updatedAt } }: { row: ISessionRow }): VNode {
  const facts = [provider, isExternal && 'terminal', state !== 'closed' && state !== 'unknown' && state, preview];
  return (
    <li>
      <a
        class="session"
        href={link}
        title={preview ?? undefined}
        aria-current={`${currentHash()}/`.startsWith(`${link}/`) && 'page'}
      >
        <span class={`dot ${toneOf(state)}`} />
        <span class="title">{title}</span>
        <span class="muted age">{age(updatedAt, now.value)}</span>
        <span class="facts">{facts.filter(Boolean).join(' · ')}</span>
      </a>
    </li>
  );
}

function Sessions(): VNode {
  const { rows, isComplete, errors, showMore } = useSessions();
  return (
    <>
      {isComplete && rows?.length === 0 && <p class="muted aside">No sessions yet</p>}
      {GROUPS.map((group) => {
        const own = rows?.filter((row) => groupOf(row) === group) ?? [];
        return (
          own.length > 0 && (
            <section key={group} aria-label={group}>
              <h2>{group}</h2>
              <ul>
                {own.map((row) => (
                  <Row key={row.link} row={row} />
                ))}
              </ul>
            </section>
          )
        );
      })}
      {!isComplete && errors.length === 0 && <Loading what="Reading sessions" />}
      {showMore && (
        <button type="button" class="quiet" onClick={showMore}>
          Show older
        </button>
      )}
      {errors.map((message) => (
        <Problem key={message} message={message} />
      ))}
    </>
  );
}

function OutOfReach({ project }: { project: Project }): VNode {
  const work = useWork();
  const isStopped = project.view.state === 'stopped';
  return (
    <div class="stack tight aside">
      <p class="muted">Its controller is {isStopped ? 'stopped' : 'not answering'}.</p>
      {isStopped && (
        <Action work={work} act={() => callServer('project-start', { id: project.id })}>
          Show its sessions
        </Action>
      )}
      <Problem message={work.error} />
    </div>
  );
}

function PlaceLink({
  place: [, label, icon],
  link,
  isCurrent,
  children,
}: {
  place: IPlace;
  link: string;
  isCurrent: boolean;
  children?: ComponentChildren;
}): VNode {
  return (
    <li>
      <a href={link} aria-current={isCurrent && 'page'}>
        <Icon name={icon} /> <span class="grow">{label}</span>
        {children}
      </a>
    </li>
  );
}

/** Choosing another project keeps the place, if that is one which every project has. */
function Switcher({ project, place }: { project: Project; place: string }): VNode {
  const kept = place === 'new' || PROJECT_PLACES.some(([path]) => path === place) ? [place] : [];
  const onChange = ({ currentTarget }: { currentTarget: HTMLSelectElement }): void =>
    connection.projects.find(({ id }) => id === currentTarget.value)?.go(...kept);
  return (
    <select class="switcher" aria-label="Project" value={project.id} onChange={onChange}>
      {connection.projects.map(({ id, name, inbox }) => (
        <option key={id} value={id}>
          {inbox.data.length > 0 ? `${name} (${inbox.data.length})` : name}
        </option>
      ))}
    </select>
  );
}

interface ISidebarProps {
  project: Project | undefined;
  waitingCount: number;
  place: string;
  showKeys(): void;
  showPalette(): void;
}

export function Sidebar({ project, waitingCount, place, showKeys, showPalette }: ISidebarProps): VNode {
  const canAsk = useSignal(canAskToNotify());
  const askToNotify = async (): Promise<void> => {
    await Notification.requestPermission();
    canAsk.value = canAskToNotify();
  };
  return (
    <nav class="sidebar" id="sidebar" aria-label="Main">
      <div class="brand">
        <img src="icon.svg" alt="" /> <b class="grow">Agent HQ</b>
        <a class="button" href={project?.href('new') ?? href('projects')} aria-label="New thread">
          <Icon name="plus" /> New
        </a>
      </div>
      <div class="sidebar-body">
        <ul class="places">
          {commonPlaces().map((each) => (
            <PlaceLink key={each[0]} place={each} link={href(each[0])} isCurrent={each[0] === place}>
              {each[0] === '' && waitingCount > 0 && <span class="badge warn">{waitingCount}</span>}
            </PlaceLink>
          ))}
        </ul>
        {project && (
          <ProjectContext value={project}>
            {connection.site?.isShared && <Switcher project={project} place={place} />}
            <ul class="places">
              {PROJECT_PLACES.map((each) => (
                <PlaceLink key={each[0]} place={each} link={project.href(each[0])} isCurrent={each[0] === place} />
              ))}
            </ul>
            <div class="sessions">
              {project.view.state !== 'running' ? (
                <OutOfReach key={project.id} project={project} />
              ) : (
                project.isReady && <Sessions key={project.id} />
              )}
            </div>
          </ProjectContext>
        )}
      </div>
      <div class="buttons foot">
        <button
          type="button"
          class="quiet"
          aria-label="Switch between light and dark"
          title="Light or dark"
          onClick={toggleTheme}
        >
          <Icon name="theme" />
        </button>
        {canAsk.value && (
          <button type="button" class="quiet" aria-label="Notify me" title="Notify me" onClick={askToNotify}>
            <Icon name="bell" />
          </button>
        )}
        <span class="grow" />
        <button type="button" class="quiet" title="Ctrl+K" onClick={showPalette}>
          Go to…
        </button>
        <button type="button" class="quiet with-keyboard" onClick={showKeys}>
          Keys
        </button>
      </div>
    </nav>
  );
}

import { signal, useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { age } from '../../shared/base/time.ts';
import { Icon, type IIconName } from '../../shared/ui/icon.tsx';
import { currentHash, href } from '../../shared/ui/route.ts';
import { Loading, Problem, toneOf } from '../../shared/ui/states.tsx';
import { toggleTheme } from '../../shared/ui/theme.ts';
import { canAskToNotify } from './state/notifications.ts';
import type { ISessionList, ISessionRow } from './state/sessions.ts';

const PLACES: [path: string, label: string, icon: IIconName][] = [
  ['', 'Inbox', 'inbox'],
  ['search', 'Search', 'search'],
  ['jobs', 'Jobs', 'board'],
  ['tasks', 'Tasks', 'tasks'],
  ['plans', 'Plans', 'plans'],
  ['cost', 'Cost', 'chart'],
  ['quotas', 'Quotas', 'gauge'],
];
const GROUPS = ['Needs you', 'Working', 'Recent'] as const;
const CLOCK_MS = 30_000;

/** The time that the rows' ages are counted from. */
const now = signal(Date.now());
setInterval((): void => {
  now.value = Date.now();
}, CLOCK_MS);

function groupOf({ needsPerson, state }: ISessionRow): (typeof GROUPS)[number] {
  return needsPerson ? 'Needs you' : state === 'running' || state === 'starting' ? 'Working' : 'Recent';
}

function Row({ row: { link, title, preview, provider, state, isExternal, updatedAt } }: { row: ISessionRow }): VNode {
  const facts = [provider, isExternal && 'terminal', state !== 'closed' && state !== 'unknown' && state];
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
        <span class="muted">{age(updatedAt, now.value)}</span>
        <span class="facts">{facts.filter(Boolean).join(' · ')}</span>
      </a>
    </li>
  );
}

export function Sidebar({
  sessions: { rows, errors, showMore },
  waitingCount,
  place,
  showKeys,
}: {
  waitingCount: number;
  sessions: ISessionList;
  place: string;
  showKeys(): void;
}): VNode {
  const canAsk = useSignal(canAskToNotify());
  const askToNotify = async (): Promise<void> => {
    await Notification.requestPermission();
    canAsk.value = canAskToNotify();
  };
  return (
    <nav class="sidebar" id="sidebar" aria-label="Main">
      <div class="brand">
        <img src="icon.svg" alt="" /> <b class="grow">Agent HQ</b>
        <a class="button" href={href('new')} aria-label="New thread">
          <Icon name="plus" /> New
        </a>
      </div>
      <ul class="places">
        {PLACES.map(([path, label, icon]) => (
          <li key={path}>
            <a href={href(path)} aria-current={path === place && 'page'}>
              <Icon name={icon} /> <span class="grow">{label}</span>
              {path === '' && waitingCount > 0 && <span class="badge warn">{waitingCount}</span>}
            </a>
          </li>
        ))}
      </ul>
      <div class="sessions">
        {!rows && errors.length === 0 && <Loading what="Reading sessions" />}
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
        {showMore && (
          <button type="button" class="quiet" onClick={showMore}>
            Show older
          </button>
        )}
        {errors.map((message) => (
          <Problem key={message} message={message} />
        ))}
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
          <button type="button" class="quiet" onClick={askToNotify}>
            <Icon name="bell" /> Notify me
          </button>
        )}
        <span class="grow" />
        <button type="button" class="quiet" onClick={showKeys}>
          Keys
        </button>
      </div>
    </nav>
  );
}

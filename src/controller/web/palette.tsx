// The command palette: one box that goes to any place, project, thread or waiting item.

import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ignore } from '../../shared/base/async.ts';
import { Icon, type IIconName } from '../../shared/ui/icon.tsx';
import { href } from '../../shared/ui/route.ts';
import { toggleTheme } from '../../shared/ui/theme.ts';
import type { IManagedThread } from '../contracts/threads/threads.ts';
import { commonPlaces, PROJECT_PLACES } from './places.ts';
import { connection } from './state/connection.ts';
import type { Project } from './state/project.ts';

const SHOWN = 50;

interface IEntry {
  icon: IIconName;
  label: string;
  hint: string;
  /** A link, or what to do. */
  act: string | (() => void);
}

function entriesOf(current: Project | undefined, threads: ReadonlyMap<Project, IManagedThread[]>): IEntry[] {
  const { projects, site } = connection;
  const hintOf = ({ name }: Project, what: string = ''): string =>
    [site?.isShared && name, what].filter(Boolean).join(' · ');
  const placesOf = (project: Project): IEntry[] => [
    { icon: 'plus', label: 'New thread', hint: hintOf(project), act: project.href('new') },
    { icon: 'plus', label: 'New job', hint: hintOf(project), act: project.href('jobs', 'new') },
    ...PROJECT_PLACES.map(([path, label, icon]) => ({ icon, label, hint: hintOf(project), act: project.href(path) })),
  ];
  const waiting = projects.flatMap((project) =>
    project.inbox.data.map(
      ({ subject, kind }): IEntry => ({
        icon: 'inbox',
        label: subject.name,
        hint: hintOf(project, kind),
        act: project.linkTo(subject),
      }),
    ),
  );
  const latest = [...threads]
    .flatMap(([project, own]) => own.map((thread) => ({ project, thread })))
    .sort((a, b) => b.thread.updatedAt - a.thread.updatedAt)
    .map(
      ({ project, thread }): IEntry => ({
        icon: 'chat',
        label: thread.name,
        hint: hintOf(project, thread.provider),
        act: project.href('thread', thread.id),
      }),
    );
  const all: IEntry[] = [
    ...waiting,
    ...(current ? placesOf(current) : []),
    ...commonPlaces().map(([path, label, icon]) => ({ icon, label, hint: '', act: href(path) })),
    ...(site?.isShared ? projects : []).map(
      (project): IEntry => ({ icon: 'folder', label: project.name, hint: 'Switch project', act: project.href() }),
    ),
    ...latest,
    { icon: 'theme', label: 'Switch between light and dark', hint: '', act: toggleTheme },
    ...projects.filter((project) => project !== current).flatMap(placesOf),
  ];
  const seen = new Set<IEntry['act']>();
  return all.filter(({ act }) => !seen.has(act) && seen.add(act));
}

/** The entries that have every word, those whose label starts with the text first. */
function matching(entries: IEntry[], text: string): IEntry[] {
  const wanted = text.trim().toLowerCase();
  const words = wanted.split(/[\s/]+/);
  const leads = ({ label }: IEntry): number => Number(label.toLowerCase().startsWith(wanted));
  const found = entries
    .filter(({ label, hint }) => words.every((word) => `${label} ${hint}`.toLowerCase().includes(word)))
    .sort((a, b) => leads(b) - leads(a));
  const search: IEntry = {
    icon: 'search',
    label: `Search for "${text.trim()}"`,
    hint: '',
    act: href('search', text.trim()),
  };
  return [...found.slice(0, SHOWN), ...(wanted ? [search] : [])];
}

export function Palette({ current, onClose }: { current: Project | undefined; onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [text, setText] = useState('');
  const [chosenAct, setChosenAct] = useState<IEntry['act']>();
  const [threads, setThreads] = useState(new Map<Project, IManagedThread[]>());
  const entries = matching(entriesOf(current, threads), text);
  const chosenAt = Math.max(
    0,
    entries.findIndex(({ act }) => act === chosenAct),
  );
  useLayoutEffect(() => {
    dialog.current?.showModal();
    for (const project of connection.projects.filter(({ view }) => view.state === 'running'))
      project.hq.threads.list().then(
        (all) =>
          setThreads((before) =>
            new Map(before).set(
              project,
              all.filter(({ state }) => state !== 'failed'),
            ),
          ),
        ignore,
      );
  }, []);
  useEffect(
    () => void dialog.current?.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: 'nearest' }),
    [chosenAt],
  );
  const choose = (entry: IEntry | undefined): void => {
    onClose();
    if (typeof entry?.act === 'string') location.hash = entry.act;
    else entry?.act();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.isComposing) return;
    event.preventDefault();
    if (step === 0) choose(entries[chosenAt]);
    else setChosenAct(() => entries.at((chosenAt + step) % entries.length)?.act);
  };
  const onInput = ({ currentTarget }: { currentTarget: HTMLInputElement }): void => {
    setText(currentTarget.value);
    setChosenAct(undefined);
  };
  return (
    <dialog
      ref={dialog}
      class="palette"
      aria-label="Go to"
      onClose={onClose}
      onPointerDown={({ target }) => void (target === dialog.current && onClose())}
    >
      <input
        type="text"
        role="combobox"
        aria-label="Go to"
        aria-expanded
        aria-controls="palette-list"
        aria-activedescendant={`palette-${chosenAt}`}
        placeholder="Go to a thread, a project or a place"
        autocapitalize="none"
        value={text}
        onInput={onInput}
        onKeyDown={onKeyDown}
      />
      <div id="palette-list" role="listbox" aria-label="Matches" tabIndex={0} onKeyDown={onKeyDown}>
        {entries.map((entry, at) => (
          <button
            type="button"
            key={String(entry.act)}
            id={`palette-${at}`}
            role="option"
            tabIndex={-1}
            aria-selected={at === chosenAt}
            onClick={() => choose(entry)}
          >
            <Icon name={entry.icon} /> <span class="title">{entry.label}</span> <span class="facts">{entry.hint}</span>
          </button>
        ))}
      </div>
    </dialog>
  );
}

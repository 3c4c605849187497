// Components for the states that any view can be in: loading, empty, failed and loaded.

import type { ComponentChildren, VNode } from 'preact';
import { Icon, type IIconName } from './icon.tsx';
import type { IQuery } from './query.ts';
import { translate } from './translate.ts';

const TONES: [tone: string, states: string[]][] = [
  [
    'busy',
    ['running', 'checking', 'starting', 'pending', 'in-progress', 'in progress', 'waiting-children', 'revising'],
  ],
  [
    'warn',
    [
      'waiting',
      'approval',
      'question',
      'plan',
      'terminal',
      'out-of-turns',
      'not-answering',
      'paused',
      'needs-input',
      'needs-plan-approval',
      'needs-breakdown',
      'needs-sequence-approval',
      'interrupted',
      'stale',
      'stopped',
    ],
  ],
  ['bad', ['uncertain', 'failed', 'blocked', 'exhausted']],
  ['good', ['idle', 'passed', 'completed', 'ready', 'done', 'active', 'available']],
];

/** The CSS class that gives a state its colour. */
export function toneOf(state: string): string {
  return TONES.find(([, states]) => states.includes(state))?.[0] ?? 'plain';
}

export function Badge({ state }: { state: string }): VNode {
  return <span class={`badge ${toneOf(state)}`}>{state.replaceAll('-', ' ')}</span>;
}

export function Loading({ what }: { what: string }): VNode {
  return (
    <p class="loading" role="status">
      <span class="spinner" /> {what}
    </p>
  );
}

let reword = (message: string): string => message;

/** Has every error pass through this before it is shown. */
export function rewordProblems(how: typeof reword): void {
  reword = how;
}

export function Problem({ message, retry }: { message: string | undefined; retry?: () => void }): VNode | null {
  if (!message) return null;
  return (
    <div class="problem" role="alert">
      <Icon name="alert" />
      <span>{reword(message)}</span>
      {retry && (
        <button type="button" onClick={retry}>
          {translate('Try again')}
        </button>
      )}
    </div>
  );
}

export function Empty({
  icon,
  title,
  children,
}: {
  icon: IIconName;
  title: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Renders a query's value, or that it is loading, with any error above it. */
export function Loaded<Value>({
  query,
  what,
  children,
}: {
  query: IQuery<Value>;
  what: string;
  children(value: Value): ComponentChildren;
}): VNode {
  return (
    <>
      <Problem message={query.error} retry={query.reload} />
      {query.value !== undefined ? children(query.value) : !query.error && <Loading what={what} />}
    </>
  );
}

/** A view with a heading, whose content scrolls. */
export function Page({
  title,
  aside,
  isWide = false,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  isWide?: boolean;
  children: ComponentChildren;
}): VNode {
  return (
    <>
      <header class="bar">
        <h1>{title}</h1>
        {aside}
      </header>
      <Scroller label={title} class="page">
        <div class={isWide ? 'column wide stack' : 'column stack'}>{children}</div>
      </Scroller>
    </>
  );
}

/** A scrolling region that can take the focus, so that the keyboard can scroll it. */
export function Scroller({ label, ...rest }: { label: string; class: string; children: ComponentChildren }): VNode {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable by keyboard
  return <section aria-label={label} tabIndex={0} {...rest} />;
}

import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Icon } from './icon.tsx';
import { translate } from './translate.ts';

export interface IFrameProps {
  /** The current route. When it changes, the menu closes and the focus moves to the view. */
  path: string;
  menuLabel: string;
  hasNews?: boolean;
  /** The sidebar, whose root element must have the ID `sidebar`. */
  sidebar: ComponentChildren;
  dialogs?: ComponentChildren;
  children: ComponentChildren;
}

/** The layout of both pages: a sidebar and a view. On a phone, a button switches between them. */
export function Frame({ path, menuLabel, hasNews, sidebar, dialogs, children }: IFrameProps): VNode {
  const [isMenuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    setMenuOpen(false);
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [path]);
  useEffect(() => {
    const close = (event: Event): void => {
      const isLeaving =
        event instanceof KeyboardEvent ? event.key === 'Escape' : (event.target as Element).closest('a');
      if (isLeaving) setMenuOpen(false);
    };
    for (const type of ['click', 'keydown']) addEventListener(type, close);
    return (): void => {
      for (const type of ['click', 'keydown']) removeEventListener(type, close);
    };
  }, []);
  return (
    <div class={`shell${isMenuOpen ? ' menu-open' : ''}`}>
      <aside class="menu" aria-label={translate('Menu')}>
        <button
          type="button"
          class="quiet"
          aria-label={menuLabel}
          aria-controls="sidebar"
          aria-expanded={isMenuOpen}
          onClick={() => setMenuOpen(!isMenuOpen)}
        >
          <Icon name={isMenuOpen ? 'close' : 'menu'} />
          {hasNews && !isMenuOpen && <span class="dot warn" />}
        </button>
      </aside>
      {sidebar}
      <main ref={main} tabIndex={-1}>
        {children}
      </main>
      {dialogs}
    </div>
  );
}

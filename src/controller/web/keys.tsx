import type { RefObject, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { go } from '../../shared/ui/route.ts';

const KEYS = [
  ['Ctrl+K', 'Go to a thread, a project or a place'],
  ['n', 'New thread'],
  ['i', 'Inbox'],
  ['/', 'Search'],
  ['a', 'Go to the request that waits'],
  ['Alt+↓, Alt+↑', 'Next or previous session'],
  ['Enter', 'Send, or queue'],
  ['Shift+Enter', 'New line'],
  ['Ctrl+Enter', 'Steer the running turn'],
  ['Home, End', 'The start or the end of a conversation'],
  ['Esc', 'Leave a text box'],
  ['?', 'This list'],
];

function stepThroughSessions(step: number): void {
  const links = [...document.querySelectorAll<HTMLAnchorElement>('a.session')];
  const current = links.findIndex((link) => link.ariaCurrent === 'page');
  links.at(current === -1 && step < 0 ? -1 : (current + step) % links.length)?.click();
}

/** Handles the keyboard shortcuts, and renders the dialog that lists them. */
export function Keys({
  dialog,
  showPalette,
}: {
  dialog: RefObject<HTMLDialogElement | null>;
  showPalette(): void;
}): VNode {
  useEffect(() => {
    const plain: Partial<Record<string, () => void>> = {
      n: () => go('new'),
      i: () => go(''),
      a: () =>
        document
          .querySelector<HTMLElement>('.approval :is(input, select, textarea), .approval > .buttons button')
          ?.focus(),
      '/': () => go('search'),
      '?': () => dialog.current?.showModal(),
    };
    const withAlt: typeof plain = { ArrowDown: () => stepThroughSessions(1), ArrowUp: () => stepThroughSessions(-1) };
    const onKeyDown = (event: KeyboardEvent): void => {
      const { key, altKey, ctrlKey, metaKey, target } = event;
      const field = target instanceof HTMLElement && target.matches('input, textarea, select') ? target : undefined;
      if (key === 'Escape') field?.blur();
      const act =
        ctrlKey || metaKey
          ? key === 'k'
            ? showPalette
            : undefined
          : altKey
            ? withAlt[key]
            : field
              ? undefined
              : plain[key];
      if (!act) return;
      event.preventDefault();
      act();
    };
    addEventListener('keydown', onKeyDown);
    return (): void => removeEventListener('keydown', onKeyDown);
  }, []);
  return (
    <dialog ref={dialog} aria-label="Keys">
      <form method="dialog" class="stack">
        <h2>Keys</h2>
        <dl>
          {KEYS.flatMap(([keys, meaning]) => [
            <dt key={keys}>
              <kbd>{keys}</kbd>
            </dt>,
            <dd key={meaning}>{meaning}</dd>,
          ])}
        </dl>
        <button type="submit">Close</button>
      </form>
    </dialog>
  );
}

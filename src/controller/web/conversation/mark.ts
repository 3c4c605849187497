// Shows a search hit in its conversation: the item is unfolded, and its phrase is marked and scrolled into view.

import { type Context, createContext } from 'preact';

export interface IMark {
  /** The item's ID. */
  id: string;
  phrase: string | undefined;
}

/** Whether the surrounding item is the one that was found. */
export const IsMarked: Context<boolean> = createContext(false);

const HIGHLIGHT = 'found';

export function patternOf(phrase: string): RegExp {
  return new RegExp(
    `(${phrase
      .trim()
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
      .replace(/\s+/g, '\\s+')})`,
    'giu',
  );
}

/** Where a phrase is in an element's text. It may span several nodes, as in coloured code. */
function rangesOf(element: Element, phrase: string): Range[] {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes: { node: Node; start: number }[] = [];
  let text = '';
  while (walker.nextNode()) {
    nodes.push({ node: walker.currentNode, start: text.length });
    text += walker.currentNode.textContent;
  }
  return [...text.matchAll(patternOf(phrase))].slice(0, 100).map(({ index, 0: found }): Range => {
    const first = nodes.findLast(({ start }) => start <= index) as (typeof nodes)[number];
    const last = nodes.findLast(({ start }) => start < index + found.length) ?? first;
    const range = new Range();
    range.setStart(first.node, index - first.start);
    range.setEnd(last.node, index + found.length - last.start);
    return range;
  });
}

/** Centres a range in every box around it that scrolls, from the inside out. */
function reveal(range: Range): void {
  for (let box = range.startContainer.parentElement; box; box = box.parentElement) {
    if (!/auto|scroll/.test(getComputedStyle(box).overflow)) continue;
    const [own, around] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    box.scrollBy(
      own.right > around.right ? own.left - around.left - around.width / 2 : 0,
      own.top - around.top - around.height / 2,
    );
  }
}

/** Marks a phrase in an item, also in what the item loads later. Returns the function that takes the mark away. */
export function markPhrase(item: Element, phrase: string | undefined): () => void {
  let isRevealed = false;
  const update = (): void => {
    const ranges = phrase?.trim() ? rangesOf(item, phrase) : [];
    CSS.highlights?.set(HIGHLIGHT, new Highlight(...ranges));
    if (ranges[0] && !isRevealed) reveal(ranges[0]);
    isRevealed ||= ranges.length > 0;
  };
  item.scrollIntoView({ block: 'center' });
  update();
  const observer = new MutationObserver(update);
  observer.observe(item, { childList: true, subtree: true, characterData: true });
  return (): void => {
    observer.disconnect();
    CSS.highlights?.delete(HIGHLIGHT);
  };
}

import { toName } from '../../core/store.ts';

/** A name made of the first whole words of a text. Empty if it has no ASCII letter or digit. */
export function nameFrom(text: string, limit: number = 28): string {
  const name = toName(text.slice(0, 4 * limit));
  return name.length <= limit ? name : name.slice(0, limit + 1).replace(/-[^-]*$|.$/, '');
}

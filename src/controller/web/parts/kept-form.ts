import type { RefObject } from 'preact';
import { useEffect } from 'preact/hooks';

const isChoice = ({ type }: HTMLInputElement): boolean => type === 'checkbox' || type === 'radio';
const keyOf = (field: HTMLInputElement): string => (isChoice(field) ? `${field.name} ${field.value}` : field.name);

/**
 * Keeps the fields of a form that match `selector` through a reload, or a visit to another view. A password is never kept. Returns
 * the function that forgets them.
 */
export function useKeptForm(
  name: string,
  form: RefObject<HTMLFormElement | null>,
  selector: string = '[name]',
): () => void {
  const key = `hq-form ${name}`;
  useEffect(() => {
    const element = form.current;
    if (!element) return undefined;
    const fields = (): HTMLInputElement[] =>
      [...element.querySelectorAll<HTMLInputElement>(selector)].filter(({ type }) => type !== 'password');
    const saved: Record<string, string | boolean> = JSON.parse(sessionStorage.getItem(key) ?? '{}');
    for (const field of fields())
      if (keyOf(field) in saved) Object.assign(field, { [isChoice(field) ? 'checked' : 'value']: saved[keyOf(field)] });
    const save = (): void => {
      for (const field of fields()) saved[keyOf(field)] = isChoice(field) ? field.checked : field.value;
      sessionStorage.setItem(key, JSON.stringify(saved));
    };
    element.addEventListener('input', save);
    return (): void => element.removeEventListener('input', save);
  });
  return (): void => sessionStorage.removeItem(key);
}

import type { RefObject } from 'preact';
import { useEffect } from 'preact/hooks';

/** Keeps what is typed into a form through a reload, or a visit to another view. Returns the function that forgets it. */
export function useKeptForm(name: string, form: RefObject<HTMLFormElement | null>): () => void {
  const key = `hq-form ${name}`;
  useEffect(() => {
    const element = form.current as HTMLFormElement;
    const fields = (): HTMLInputElement[] => [
      ...element.querySelectorAll<HTMLInputElement>('[name]:not([type="radio"])'),
    ];
    const saved: Record<string, string | boolean> = JSON.parse(sessionStorage.getItem(key) ?? '{}');
    for (const field of fields())
      if (field.name in saved)
        Object.assign(field, { [field.type === 'checkbox' ? 'checked' : 'value']: saved[field.name] });
    const save = (): void => {
      for (const field of fields()) saved[field.name] = field.type === 'checkbox' ? field.checked : field.value;
      sessionStorage.setItem(key, JSON.stringify(saved));
    };
    element.addEventListener('input', save);
    return (): void => element.removeEventListener('input', save);
  });
  return (): void => sessionStorage.removeItem(key);
}

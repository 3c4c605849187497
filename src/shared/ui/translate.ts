import { signal } from '@preact/signals';

const dictionary = signal<Partial<Record<string, string>>>({});

/** Sets the page's translations, keyed by their English text. */
export function setDictionary(translations: Partial<Record<string, string>>): void {
  dictionary.value = translations;
}

/** The text in the page's language, with each `{}` replaced by the next value. */
export function translate(english: string, ...values: (string | number)[]): string {
  return (dictionary.value[english] ?? english).replaceAll('{}', () => String(values.shift()));
}

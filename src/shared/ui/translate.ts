let dictionary: Partial<Record<string, string>> = {};

/** Keyed by the English text. */
export function setDictionary(translations: Partial<Record<string, string>>): void {
  dictionary = translations;
}

/** The text in the page's language, with each `{}` replaced by the next value. */
export function words(english: string, ...values: (string | number)[]): string {
  return (dictionary[english] ?? english).replaceAll('{}', () => String(values.shift()));
}

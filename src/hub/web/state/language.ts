// The page's language, which is English or Simplified Chinese.

import { signal } from '@preact/signals';
import { setDictionary, translate } from '../../../shared/ui/translate.ts';
import type { IHubLocale } from '../../contracts/index.ts';
import { CHINESE } from './zh-CN.ts';

const KEY = 'hq-language';

/** English text that has a translation, so that the compiler finds one that is missing. */
export type IPhrase = keyof typeof CHINESE;

/** Translates a phrase, and replaces each `{}` in it with the next value. */
export const t: (english: IPhrase, ...values: (string | number)[]) => string = translate;

/** The language that the person has chosen or, until they choose, the browser's. */
function preferredLocale(): IHubLocale {
  return /^zh\b/i.test(localStorage.getItem(KEY) ?? navigator.language) ? 'zh-CN' : 'en';
}

const currentLocale = signal(preferredLocale());

/** The page's language. Reading it in a component subscribes that component. */
export function locale(): IHubLocale {
  return currentLocale.value;
}

/** Switches the page to the preferred language. */
export function applyLanguage(): void {
  currentLocale.value = preferredLocale();
  document.documentElement.lang = locale();
  setDictionary(locale() === 'en' ? {} : CHINESE);
}

export function toggleLanguage(): void {
  localStorage.setItem(KEY, locale() === 'en' ? 'zh-CN' : 'en');
  applyLanguage();
}

/** Formats a time in the page's language, leaving out the date if it is today. */
export function timeOf(iso: string): string {
  const date = new Date(iso);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(locale(), { timeStyle: 'short', ...(!isToday && { dateStyle: 'medium' }) });
}

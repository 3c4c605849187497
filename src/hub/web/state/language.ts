import { setDictionary, words } from '../../../shared/ui/translate.ts';
import type { IHubLocale } from '../../contracts/index.ts';
import { CHINESE } from './zh-CN.ts';

const KEY = 'hq-language';

/** English text that has a translation, so that the compiler finds one that is missing. */
export type IPhrase = keyof typeof CHINESE;

export const t: (english: IPhrase, ...values: (string | number)[]) => string = words;

/** Follows the browser until the person chooses. */
export function locale(): IHubLocale {
  return /^zh\b/i.test(localStorage.getItem(KEY) ?? navigator.language) ? 'zh-CN' : 'en';
}

export function applyLanguage(): void {
  document.documentElement.lang = locale();
  setDictionary(locale() === 'en' ? {} : CHINESE);
}

export function toggleLanguage(): void {
  localStorage.setItem(KEY, locale() === 'en' ? 'zh-CN' : 'en');
  applyLanguage();
  dispatchEvent(new Event('languagechange'));
}

/** Today's are told by the clock alone. */
export function timeOf(iso: string): string {
  const date = new Date(iso);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(locale(), { timeStyle: 'short', ...(!isToday && { dateStyle: 'medium' }) });
}

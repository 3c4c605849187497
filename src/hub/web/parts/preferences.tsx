import type { ComponentChildren, VNode } from 'preact';
import { Icon } from '../../../shared/ui/icon.tsx';
import { toggleTheme } from '../../../shared/ui/theme.ts';
import { locale, t, toggleLanguage } from '../state/language.ts';

/** The buttons that switch the language and the theme. */
export function Preferences(): VNode {
  const isEnglish = locale() === 'en';
  return (
    <>
      <button type="button" class="quiet" lang={isEnglish ? 'zh-CN' : 'en'} onClick={toggleLanguage}>
        {isEnglish ? '中文' : 'English'}
      </button>
      <button type="button" class="quiet" aria-label={t('Switch between light and dark')} onClick={toggleTheme}>
        <Icon name="theme" />
      </button>
    </>
  );
}

/** The layout of the screens before the workspace, such as signing in: a title and one card. */
export function Entrance({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <main class="entrance">
      <img src="icon.svg" alt="" />
      <h1>{title}</h1>
      <div class="card">{children}</div>
      <div class="buttons">
        <Preferences />
      </div>
    </main>
  );
}

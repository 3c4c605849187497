import { render } from 'preact';
import { applyTheme } from '../../shared/ui/theme.ts';
import { App } from './app.tsx';
import { applyLanguage } from './state/language.ts';

applyTheme();
applyLanguage();
addEventListener('languagechange', applyLanguage);
render(<App />, document.getElementById('app') as HTMLElement);

import { render } from 'preact';
import { App } from './app.tsx';
import { keepPageKey } from './state/page-key.ts';
import { applyTheme } from './state/theme.ts';

keepPageKey();
applyTheme();
render(<App />, document.getElementById('app') as HTMLElement);

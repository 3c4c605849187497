import { render } from 'preact';
import { applyTheme } from '../../shared/ui/theme.ts';
import { App } from './app.tsx';
import { keepPageKey } from './state/page-key.ts';

keepPageKey();
applyTheme();
render(<App />, document.getElementById('app') as HTMLElement);

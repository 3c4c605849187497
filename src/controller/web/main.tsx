// The dashboard: a Preact app for one controller's threads, tasks and plans. `state/` holds the connection and what is
// read through it, `views/` has a component for each screen, `conversation/` shows and writes messages, and `parts/`
// has what the views share.

import { render } from 'preact';
import { applyTheme } from '../../shared/ui/theme.ts';
import { App } from './app.tsx';
import { keepPageKey } from './state/page-key.ts';

keepPageKey();
applyTheme();
render(<App />, document.getElementById('app') as HTMLElement);

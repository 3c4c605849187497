// The hub's page: a Preact app for a team's projects and sessions. `state/` talks to the hub, `views/` has a component
// for each screen, `conversation/` shows and writes messages, and `parts/` has what the views share.

import { render } from 'preact';
import { applyTheme } from '../../shared/ui/theme.ts';
import { App } from './app.tsx';
import { applyLanguage } from './state/language.ts';

applyTheme();
applyLanguage();
addEventListener('languagechange', applyLanguage);
render(<App />, document.getElementById('app') as HTMLElement);

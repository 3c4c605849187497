// The dashboard: a Preact app for the threads, jobs, tasks and plans of a user's projects. `state/` holds the connection and what is
// read through it, `views/` has a component for each screen, `conversation/` shows and writes messages, and `parts/`
// has what the views share.

import { render } from 'preact';
import { rewordProblems } from '../../shared/ui/states.tsx';
import { applyTheme } from '../../shared/ui/theme.ts';
import { App } from './app.tsx';
import { resumeOutboxes } from './conversation/draft.ts';
import { connection } from './state/connection.ts';
import { notifyOfInbox } from './state/notifications.ts';
import { takeSecretFromAddress } from './state/page-key.ts';
import { inPageWords } from './state/wording.ts';

const pairingCode = takeSecretFromAddress();
// A link that differs only in its fragment does not load the page again by itself.
addEventListener('hashchange', () => void (/^#(pair|key)=/.test(location.hash) && location.reload()));
applyTheme();
rewordProblems(inPageWords);
connection.stream.start();
notifyOfInbox();
resumeOutboxes();
render(<App pairingCode={pairingCode} />, document.getElementById('app') as HTMLElement);

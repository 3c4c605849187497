import { conformance } from './suite.ts';

conformance({ provider: 'codex', form: 'executable' });
conformance({ provider: 'codex', form: 'Node' });
conformance({ provider: 'codex', form: 'executable', transport: 'daemon' });

import { conformance } from './suite.ts';

conformance({ provider: 'claude', form: 'executable' });
conformance({ provider: 'claude', form: 'Node' });

import { conformance } from './suite.ts';

const claude = { provider: 'claude', unsupported: ['thread-archive', 'mcp-reload', 'mcp-resources'] };

conformance({ ...claude, form: 'executable' });
conformance({ ...claude, form: 'Node', isRepeat: true });

import { conformance } from './suite.ts';

const codex = { provider: 'codex', unsupported: ['plugins-reload', 'mcp-reconnect', 'mcp-set-enabled'] };

conformance({ ...codex, form: 'executable' });
conformance({
  ...codex,
  form: 'Node',
  transport: 'daemon',
  isRepeat: true,
  lacks: ['denials'],
});

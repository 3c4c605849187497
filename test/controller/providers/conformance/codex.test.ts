import { CODEX_LAUNCHER } from '../../../support/world.ts';
import { conformance } from './suite.ts';

const codex = {
  provider: 'codex',
  programs: { codexPath: CODEX_LAUNCHER },
  unsupported: ['plugins-reload', 'mcp-reconnect', 'mcp-set-enabled'],
};

conformance({ ...codex, form: 'executable' });
conformance({
  ...codex,
  form: 'Node',
  transport: 'daemon',
  isRepeat: true,
  lacks: ['denials'],
});

import { PINNED_ACP } from '../../../support/world.ts';
import { acpCases, NOT_IN_ACP } from './acp.ts';
import { conformance } from './suite.ts';

conformance({
  provider: 'opencode',
  form: 'executable',
  programs: { opencodePath: PINNED_ACP.opencodePath },
  unsupported: NOT_IN_ACP.unsupported,
  lacks: [...NOT_IN_ACP.lacks, 'HTTP statuses', 'usage across tool calls', 'going on after a decline'],
  more: [acpCases],
  isSlowToStart: true,
});

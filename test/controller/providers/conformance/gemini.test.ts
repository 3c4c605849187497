import { PINNED_ACP } from '../../../support/world.ts';
import { acpCases, NOT_IN_ACP } from './acp.ts';
import { conformance } from './suite.ts';

conformance({
  provider: 'gemini',
  form: 'Node',
  programs: { geminiPath: PINNED_ACP.geminiPath },
  unsupported: [...NOT_IN_ACP.unsupported, 'thread-fork', 'threads'],
  lacks: [...NOT_IN_ACP.lacks, 'saving before a prompt', 'patience with repetition', 'writing outside the workspace'],
  more: [acpCases],
  isSlowToStart: true,
});

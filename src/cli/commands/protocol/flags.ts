import type { IFlags } from '../../framework/index.ts';
import { AGENT_FLAGS, NEW_THREAD_PROVIDER, ruleFlags, WORKTREE_FLAGS } from '../flags.ts';

export const ACP_SERVE_FLAGS = {
  provider: NEW_THREAD_PROVIDER,
  checkpoints: WORKTREE_FLAGS.checkpoints,
  ...ruleFlags("in the editor's turns"),
  ...AGENT_FLAGS,
} as const satisfies IFlags;

export const MCP_SERVE_FLAGS = {
  provider: NEW_THREAD_PROVIDER,
  worktree: WORKTREE_FLAGS.worktree,
  base: WORKTREE_FLAGS.base,
  noCheckpoints: { type: 'boolean', description: 'Do not record what each turn changes' },
  ...ruleFlags("in the client's threads"),
  ...AGENT_FLAGS,
} as const satisfies IFlags;

import type { IFlag, IFlags, IValues } from '../../framework/index.ts';
import { AGENT_FLAGS, ruleFlags, SETUP_FLAGS, timeoutFlag, WORKTREE_FLAGS } from '../flags.ts';

/** A setting whose values differ from one provider to another, and so can be given for each member. */
function memberSetting(flag: IFlag): IFlag & { type: 'string'; isRepeatable: true } {
  return { ...flag, type: 'string', valueHint: `[role=]${flag.valueHint}`, isRepeatable: true };
}

export const OWNER_FLAGS = {
  operator: { type: 'string', valueHint: 'ref', description: 'Whose tasks, if a program made them for somebody else' },
} as const satisfies IFlags;

export const TASK_TIMEOUT_FLAG = timeoutFlag('Stop waiting after this long. The task goes on');

export const FOLLOW_FLAGS = {
  detach: { type: 'boolean', description: "Print the task's ID, and exit", suggestFor: ['background', 'no-wait'] },
  timeout: TASK_TIMEOUT_FLAG,
  ...OWNER_FLAGS,
} as const satisfies IFlags;

export const TASK_RUN_FLAGS = {
  lead: {
    type: 'string',
    valueHint: 'provider',
    isRequired: true,
    description: 'The agent that gets the goal',
    completes: 'provider',
    suggestFor: ['provider', 'agent'],
  },
  with: {
    type: 'string',
    valueHint: '[role=]provider',
    isRepeatable: true,
    isCommaSeparated: true,
    description: 'An agent that the lead may delegate to',
    completes: 'provider',
    suggestFor: ['member', 'members', 'agents'],
  },
  turns: { type: 'integer', description: 'How many turns the agents may take in all, 20 unless set' },
  spawns: { type: 'integer', description: 'How many more agents they may start, none unless set' },
  effect: {
    type: 'string',
    choices: ['read', 'write', 'commit', 'push'],
    isRepeatable: true,
    isCommaSeparated: true,
    description: 'What the agents are told that they may do. read and write unless set',
  },
  model: memberSetting({ ...AGENT_FLAGS.model, description: 'The model. "models" lists them' }),
  effort: memberSetting({ ...AGENT_FLAGS.effort, description: 'The reasoning effort' }),
  permissionMode: memberSetting(AGENT_FLAGS.permissionMode),
  sandbox: memberSetting(AGENT_FLAGS.sandbox),
  nativeAgent: memberSetting(AGENT_FLAGS.nativeAgent),
  systemInstructions: { ...AGENT_FLAGS.systemInstructions, description: "Replaces every member's system prompt" },
  developerInstructions: { ...AGENT_FLAGS.developerInstructions, description: "Adds to every member's system prompt" },
  env: { ...SETUP_FLAGS.env, description: "Give every member a variable. With no value, it takes this shell's" },
  mcpConfig: { ...SETUP_FLAGS.mcpConfig, description: 'Give every member these MCP servers, written as in .mcp.json' },
  metadata: { ...SETUP_FLAGS.metadata, description: "Label every member's thread" },
  ...WORKTREE_FLAGS,
  worktree: { type: 'boolean', description: 'Give each member a Git worktree and a branch of its own' },
  base: { ...WORKTREE_FLAGS.base, description: 'Where those worktrees start, if not at HEAD' },
  branch: { ...WORKTREE_FLAGS.branch, description: "The lead's new branch, if not hq/THREAD" },
  ...ruleFlags('for the lead and those given by --with'),
  ...FOLLOW_FLAGS,
} as const satisfies IFlags;

export type ITaskRunValues = IValues<typeof TASK_RUN_FLAGS>;

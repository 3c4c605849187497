// The arguments and flags that the commands of several topics declare. `common/settings.ts` reads their values.

import type { IArgument, IFlag, IFlags, IValues } from '../framework/index.ts';

export const THREAD = {
  name: 'THREAD',
  description: "A thread's name or ID",
  isRequired: true,
  completes: 'thread',
} as const satisfies IArgument;

export const PROVIDER = {
  name: 'PROVIDER',
  description: 'A provider, such as claude or codex',
  isRequired: true,
  completes: 'provider',
} as const satisfies IArgument;

/** `--provider`, whose meaning differs from one command to another. */
export function providerFlag(description: string): IFlag & { type: 'string' } {
  return { type: 'string', valueHint: 'id', description, completes: 'provider', suggestFor: ['agent', 'cli'] };
}

export const NEW_THREAD_PROVIDER = providerFlag(
  'The provider of a new thread. The first that is ready, codex then claude, unless set',
);

/** `--timeout`, which bounds the whole command. */
export function timeoutFlag(description: string): IFlag & { type: 'number' } {
  return { type: 'number', valueHint: 'seconds', description, isTimeLimit: true };
}

export const YES_FLAG = {
  type: 'boolean',
  short: 'y',
  description: 'Do not ask for confirmation',
  suggestFor: ['confirm', 'no-confirm'],
} as const satisfies IFlag;

export const PROFILE_FLAG = {
  type: 'string',
  valueHint: 'name',
  description: 'Take the choices of this profile of the configuration',
} as const satisfies IFlag;

export const PAGE_FLAGS = {
  limit: {
    type: 'integer',
    minimum: 1,
    description: 'Rows in a page, 32 unless set',
    suggestFor: ['n', 'count', 'max'],
  },
  cursor: { type: 'string', description: 'The nextCursor of the previous page', suggestFor: ['page', 'after'] },
} as const satisfies IFlags;
export type IPageValues = IValues<typeof PAGE_FLAGS>;

export const WAIT_FLAGS = {
  timeout: timeoutFlag('Stop waiting after this long. The turn goes on'),
  stream: {
    type: 'boolean',
    description: 'Print text as it arrives or, with --json, each event',
    suggestFor: ['follow', 'verbose'],
  },
} as const satisfies IFlags;

/** The settings that are fixed while a thread is open. Only creating or resuming it can set them. */
export const STARTUP_FLAGS = {
  permissionMode: {
    type: 'string',
    valueHint: 'mode',
    description: 'When the agent asks for approval. "capabilities" lists the modes',
    suggestFor: ['approval-policy', 'ask-for-approval', 'yes', 'yolo', 'dangerously-skip-permissions'],
  },
  sandbox: {
    type: 'string',
    valueHint: 'mode',
    description: "Codex's sandbox: read-only, workspace-write or danger-full-access",
  },
  nativeAgent: { type: 'string', valueHint: 'name', description: "One of Claude Code's agents, to run the thread" },
  systemInstructions: {
    type: 'string',
    description: "Replaces the agent's system prompt",
    suggestFor: ['system-prompt'],
  },
  developerInstructions: {
    type: 'string',
    description: "Adds to the agent's system prompt",
    suggestFor: ['append-system-prompt'],
  },
} as const satisfies IFlags;
export type IStartupValues = IValues<typeof STARTUP_FLAGS>;

export const AGENT_FLAGS = {
  model: { type: 'string', valueHint: 'id', description: 'The model from now on. "models" lists them' },
  effort: {
    type: 'string',
    valueHint: 'level',
    description: 'The reasoning effort from now on',
    suggestFor: ['reasoning', 'thinking'],
  },
  ...STARTUP_FLAGS,
} as const satisfies IFlags;
export type IAgentValues = IValues<typeof AGENT_FLAGS>;

export const SETTING_FLAGS = {
  ...AGENT_FLAGS,
  outputSchema: {
    type: 'string',
    valueHint: 'file|json',
    description: 'A JSON Schema that the answer must fit',
    suggestFor: ['json-schema'],
  },
} as const satisfies IFlags;
export type ISettingValues = IValues<typeof SETTING_FLAGS>;

/** The flags that give one thread its own variables, MCP servers and metadata. */
export const SETUP_FLAGS = {
  env: {
    type: 'string',
    valueHint: 'name[=value]',
    isRepeatable: true,
    description: "Give the thread a variable for good. With no value, it takes this shell's, and keeps it out of ps",
    suggestFor: ['e', 'set-env', 'environment'],
  },
  mcpConfig: {
    type: 'string',
    valueHint: 'file|json',
    isRepeatable: true,
    description: 'Give the thread these MCP servers, written as in .mcp.json',
    suggestFor: ['mcp', 'mcp-server', 'mcp-servers'],
  },
  metadata: {
    type: 'string',
    valueHint: 'key=value',
    isRepeatable: true,
    description: 'Label the thread, for your own use',
    suggestFor: ['meta', 'label', 'tag'],
  },
} as const satisfies IFlags;
export type ISetupValues = IValues<typeof SETUP_FLAGS>;

export const WORKTREE_FLAGS = {
  worktree: { type: 'boolean', description: 'Give a new thread a Git worktree and a branch of its own' },
  base: { type: 'string', valueHint: 'commit', description: 'Where that worktree starts, if not at HEAD' },
  branch: { type: 'string', valueHint: 'name', description: "The worktree's new branch, if not hq/THREAD" },
  withChanges: {
    type: 'boolean',
    description: 'Start that worktree from your uncommitted work',
    suggestFor: ['dirty', 'uncommitted'],
  },
  noSetup: { type: 'boolean', description: "Do not run the worktree's set-up commands", suggestFor: ['skip-setup'] },
  checkpoints: { type: 'boolean', description: 'Record what each turn of a new thread changes, without a worktree' },
  noCheckpoints: { type: 'boolean', description: 'Do not record that in a worktree' },
} as const satisfies IFlags;
export type IWorktreeValues = IValues<typeof WORKTREE_FLAGS>;

type IRuleFlags = Record<'allow' | 'deny', IFlag & { type: 'string'; isRepeatable: true }> & {
  unmatched: IFlag & { type: 'string'; choices: readonly ['ask', 'deny'] };
};
export type IRuleValues = IValues<IRuleFlags>;

/** `--allow`, `--deny` and `--unmatched`. `scope` completes their descriptions, as in "in this run". */
export function ruleFlags(scope: string): IRuleFlags {
  const flag = { type: 'string', valueHint: 'rule', isRepeatable: true } as const;
  return {
    allow: {
      ...flag,
      description: `Approve what matches command:GLOB, file:GLOB or tool:GLOB, ${scope}`,
      suggestFor: ['allowed-tools', 'allowedtools', 'approve'],
    },
    deny: {
      ...flag,
      description: `Decline what matches, ${scope}. It overrides --allow`,
      suggestFor: ['disallowed-tools', 'disallowedtools', 'block'],
    },
    unmatched: {
      type: 'string',
      choices: ['ask', 'deny'],
      description: 'With deny, decline what no rule allows, and do not wait for a person',
      suggestFor: ['unattended', 'non-interactive', 'no-ask'],
    },
  };
}

/** The provider that a command which reads from one provider uses when none is named. */
export const DEFAULT_READ_PROVIDER = 'codex';

/** `withClient` applies it to every request of the command. */
export const ACCOUNT_FLAG = {
  type: 'string',
  valueHint: 'name',
  description: 'Use this named account',
} as const satisfies IFlag;

type ILimitFlags = Record<'maxCost' | 'maxTokens' | 'timeLimit', IFlag & { type: 'string' }>;
export type ILimitValues = IValues<ILimitFlags>;

/** `subject` completes the descriptions, as in "the job". */
export function limitFlags(subject: string): ILimitFlags {
  return {
    maxCost: {
      type: 'string',
      valueHint: 'usd',
      description: `Stop once ${subject} has cost this many US dollars`,
      suggestFor: ['budget', 'max-budget-usd'],
    },
    maxTokens: {
      type: 'string',
      valueHint: 'n',
      description: `Stop once ${subject} has used this many tokens, as in 2M`,
    },
    timeLimit: {
      type: 'string',
      valueHint: 'time',
      description: `Stop once ${subject} has run this long, as in 30m`,
      suggestFor: ['max-time', 'deadline'],
    },
  };
}

export const RETRY_FLAGS = {
  retries: {
    type: 'integer',
    description: 'How often a failed check goes back to the agent, 2 unless set',
    suggestFor: ['retry', 'attempts'],
  },
  waitForQuota: { type: 'boolean', description: 'When the quota is used up, go on at its reset' },
} as const satisfies IFlags;

/** The flags, besides the limits, that give a job its goal and keep it going. */
export const GOAL_FLAGS = {
  check: {
    type: 'string',
    valueHint: 'command',
    isRepeatable: true,
    description: 'A shell command that must succeed afterwards',
    suggestFor: ['test', 'verify', 'until'],
  },
  ...RETRY_FLAGS,
  fallback: {
    type: 'string',
    valueHint: 'agent',
    isRepeatable: true,
    isCommaSeparated: true,
    description: 'Who may take over when the quota is used up: a provider, an account or PROVIDER@ACCOUNT',
  },
} as const satisfies IFlags;
export type IGoalValues = IValues<typeof GOAL_FLAGS>;

export const ON_FLAG = {
  type: 'string',
  valueHint: 'agents',
  isRepeatable: true,
  isCommaSeparated: true,
  description: 'Give the prompt to each of these, as in claude,claude/opus,codex, and compare their work',
  suggestFor: ['best-of', 'providers', 'compare'],
} as const satisfies IFlag;

export const ALL_FLAG = { type: 'boolean', description: 'In every project, as outside one' } as const satisfies IFlag;

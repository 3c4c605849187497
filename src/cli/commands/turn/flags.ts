import type { IFlags, IInvocation, IValues } from '../../framework/index.ts';
import {
  ACCOUNT_FLAG,
  GOAL_FLAGS,
  limitFlags,
  NEW_THREAD_PROVIDER,
  ON_FLAG,
  PROFILE_FLAG,
  providerFlag,
  ruleFlags,
  SETTING_FLAGS,
  SETUP_FLAGS,
  WAIT_FLAGS,
  WORKTREE_FLAGS,
} from '../flags.ts';

const THREAD_CHOICE_FLAGS = {
  provider: NEW_THREAD_PROVIDER,
  thread: {
    type: 'string',
    valueHint: 'name',
    description: 'Continue this thread, or create it',
    completes: 'thread',
    suggestFor: ['name', 'session', 'session-id', 'thread-id'],
  },
  continue: {
    type: 'boolean',
    short: 'c',
    description: "Continue the project's thread that was last sent an input",
    suggestFor: ['resume', 'last', 'latest'],
  },
  ...WORKTREE_FLAGS,
  noWorktree: { type: 'boolean', description: 'Give a new thread no worktree, whatever is configured' },
} as const satisfies IFlags;

/** The flags of `run` that do not choose its thread. */
const INPUT_FLAGS = {
  profile: PROFILE_FLAG,
  account: ACCOUNT_FLAG,
  id: {
    type: 'string',
    valueHint: 'uuid',
    description: "The input's action ID. A repeat sends nothing and prints the same outcome",
  },
  detach: {
    type: 'boolean',
    description: 'Print the action ID once the input is recorded, and exit',
    suggestFor: ['background', 'bg', 'async', 'no-wait', 'd'],
  },
  ...WAIT_FLAGS,
  file: {
    type: 'string',
    valueHint: 'path',
    isRepeatable: true,
    description: 'Attach a text file, an image or a PDF',
    suggestFor: ['attach', 'image'],
  },
  skill: {
    type: 'string',
    valueHint: 'name',
    description: 'Run this skill, with PROMPT as its arguments. Standard input is not read',
  },
  ...ruleFlags('in this run'),
  ...SETTING_FLAGS,
  ...SETUP_FLAGS,
} as const satisfies IFlags;

/** The flags of `run` that make it a job. */
const JOB_FLAGS = { ...GOAL_FLAGS, ...limitFlags('the job'), on: ON_FLAG } as const satisfies IFlags;

export const RUN_FLAGS = { ...THREAD_CHOICE_FLAGS, ...INPUT_FLAGS, ...JOB_FLAGS } as const satisfies IFlags;

export const HANDOFF_FLAGS = {
  to: { ...providerFlag('The provider that takes over'), isRequired: true, suggestFor: ['provider', 'with', 'agent'] },
  ...INPUT_FLAGS,
} as const satisfies IFlags;

export type IRunValues = IValues<typeof INPUT_FLAGS> &
  Partial<IValues<typeof THREAD_CHOICE_FLAGS>> & { prompt: string[]; isHandoff?: boolean };
export type IRunInvocation = IInvocation<IRunValues>;

export type IJobRunValues = IValues<typeof RUN_FLAGS> & { prompt: string[] };

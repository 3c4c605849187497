import type { IFlag, IFlags, IValues } from '../../framework/index.ts';
import type { ILimitValues, IWorktreeValues } from '../flags.ts';
import {
  ACCOUNT_FLAG,
  AGENT_FLAGS,
  GOAL_FLAGS,
  limitFlags,
  NEW_THREAD_PROVIDER,
  ON_FLAG,
  PROFILE_FLAG,
  ruleFlags,
  SETUP_FLAGS,
  timeoutFlag,
  WORKTREE_FLAGS,
} from '../flags.ts';

const { branch: _branch, worktree: _worktree, checkpoints: _checkpoints, ...EACH_WORKTREE_FLAGS } = WORKTREE_FLAGS;
const EACH_LIMIT_FLAGS = limitFlags('one job');

/** The flags that apply to every job of some work, however it is started. */
const COMMON_JOB_FLAGS = {
  provider: NEW_THREAD_PROVIDER,
  account: ACCOUNT_FLAG,
  profile: PROFILE_FLAG,
  ...GOAL_FLAGS,
  ...ruleFlags('in each job'),
  ...AGENT_FLAGS,
  ...SETUP_FLAGS,
} as const satisfies IFlags;
export type ICommonJobValues = IValues<typeof COMMON_JOB_FLAGS> & Partial<IWorktreeValues> & { noWorktree?: boolean };

const BACKLOG_FLAGS = {
  jobs: {
    type: 'integer',
    short: 'j',
    minimum: 1,
    description: 'How many jobs run at once, 1 unless set',
    suggestFor: ['parallel', 'concurrency', 'p'],
  },
  format: {
    type: 'string',
    choices: ['markdown', 'yaml', 'jsonl'],
    description: "The backlog's format, if its name does not tell",
  },
  eachMaxCost: EACH_LIMIT_FLAGS.maxCost,
  eachMaxTokens: EACH_LIMIT_FLAGS.maxTokens,
  eachTimeLimit: EACH_LIMIT_FLAGS.timeLimit,
} as const satisfies IFlags;
export type IBacklogValues = IValues<typeof BACKLOG_FLAGS> & ICommonJobValues & ILimitValues;

export const FOLLOW_FLAGS = {
  timeout: timeoutFlag('Stop waiting after this long. The work goes on'),
} as const satisfies IFlags;

export const DETACH_FLAG = {
  type: 'boolean',
  description: 'Exit once the work is recorded',
  suggestFor: ['background', 'bg', 'async', 'no-wait', 'd'],
} as const satisfies IFlag;

export const BATCH_FLAGS = {
  ...BACKLOG_FLAGS,
  ...limitFlags('the whole batch'),
  dryRun: { type: 'boolean', description: 'Show what was read, and start nothing' },
  name: { type: 'string', description: "The batch's name, if not the file's. The same one again continues it" },
  detach: DETACH_FLAG,
  ...FOLLOW_FLAGS,
  ...COMMON_JOB_FLAGS,
  ...EACH_WORKTREE_FLAGS,
} as const satisfies IFlags;
export type IBatchValues = IValues<typeof BATCH_FLAGS> & { file: string };

export const SCHEDULE_FLAGS = {
  cron: {
    type: 'string',
    valueHint: 'expression',
    description: 'When it runs, as in "0 2 * * 1-5"',
    suggestFor: ['every'],
  },
  at: {
    type: 'string',
    valueHint: 'time',
    description: 'Run it once: at 23:00, at 2030-01-31T23:00, or after 2h',
    suggestFor: ['once', 'in'],
  },
  timeZone: {
    type: 'string',
    valueHint: 'zone',
    description: 'Such as Europe/Berlin. Yours unless set',
    suggestFor: ['tz', 'zone'],
  },
  name: { type: 'string', description: "The schedule's name" },
  batch: { type: 'string', valueHint: 'file', description: 'Run this backlog, as it is now, in place of a prompt' },
  on: ON_FLAG,
  thread: { type: 'string', valueHint: 'name', description: 'Run it in this thread each time', completes: 'thread' },
  ...limitFlags('one run'),
  ...BACKLOG_FLAGS,
  ...COMMON_JOB_FLAGS,
  worktree: { type: 'boolean', description: 'Give each run a Git worktree and a branch of its own' },
  ...EACH_WORKTREE_FLAGS,
} as const satisfies IFlags;
export type IScheduleValues = IValues<typeof SCHEDULE_FLAGS> & { prompt: string[] };

export const SINCE_FLAG = {
  type: 'string',
  valueHint: 'time',
  description: 'Such as 12h, 7d or 2030-01-31',
  suggestFor: ['from', 'last'],
} as const satisfies IFlag;

// The commands for work that goes on while nobody watches: jobs, batches, comparisons and schedules, and what they cost.

import { OPEN_JOB_STATES, UNPASSED_STATES } from '../../../controller/contracts/jobs/job-state.ts';
import { defineCommand, type IArgument, type ITopic } from '../../framework/index.ts';
import { ALL_FLAG, limitFlags, PAGE_FLAGS, ruleFlags, THREAD, WAIT_FLAGS, YES_FLAG } from '../flags.ts';
import { BATCH_FLAGS, DETACH_FLAG, FOLLOW_FLAGS, SINCE_FLAG } from './flags.ts';
import { TIMING_COMMANDS } from './schedule-commands.ts';

const JOB = {
  name: 'JOB',
  description: "A job's name or ID, or its thread's name",
  isRequired: true,
  completes: 'thread',
} as const satisfies IArgument;
const BATCH = { name: 'BATCH', description: "A batch's name or ID" } as const satisfies IArgument;

const jobs = (): Promise<typeof import('./jobs.ts')> => import('./jobs.ts');
const batches = (): Promise<typeof import('./batch.ts')> => import('./batch.ts');

export const JOB_TOPIC: ITopic = {
  name: 'job',
  summary: 'Leave work running with checks, limits and schedules, and see what it cost',
  details: 'A job is a prompt with a goal and limits. "run" starts one when it is given --check or a limit.',
  commands: {
    batch: defineCommand({
      summary: 'Run a backlog of prompts, each in a worktree of its own',
      details: 'Running the same file again does only what is new or did not pass. Ctrl-C leaves the batch running.',
      examples: [
        'batch night.md --jobs 3 --check "npm test" --unmatched deny --max-cost 20',
        'batch night.md --dry-run',
      ],
      isFeatured: true,
      suggestFor: ['backlog', 'queue', 'parallel', 'overnight'],
      args: {
        file: {
          name: 'FILE',
          description: 'A Markdown list, YAML or JSON lines, or - for standard input',
          isRequired: true,
        },
      },
      flags: BATCH_FLAGS,
      load: async () => (await batches()).batch,
    }),
    'batch wait': defineCommand({
      summary: 'Follow a batch until its last job has ended',
      examples: ['batch wait night'],
      args: { batch: { ...BATCH, description: `${BATCH.description}. The latest unless set` } },
      flags: FOLLOW_FLAGS,
      load: async () => (await batches()).wait,
    }),
    'batch cancel': defineCommand({
      summary: "Stop a batch's jobs",
      examples: ['batch cancel night'],
      args: { batch: { ...BATCH, isRequired: true } },
      load: async () => (await batches()).cancel,
    }),
    report: defineCommand({
      summary: 'Say what passed, failed, waits and cost, and what to do next',
      examples: ['report --since 12h', 'report --format markdown'],
      listsWork: true,
      isFeatured: true,
      suggestFor: ['summary', 'morning', 'results'],
      flags: {
        all: ALL_FLAG,
        since: { ...SINCE_FLAG, description: `${SINCE_FLAG.description}. A day unless set` },
        format: {
          type: 'string',
          choices: ['table', 'markdown', 'json'],
          description: 'A table on a terminal, and JSON elsewhere, unless set',
          suggestFor: ['markdown', 'md'],
        },
      },
      load: async () => (await import('./report.ts')).report,
    }),
    cost: defineCommand({
      summary: 'Sum the tokens and the cost of turns',
      examples: ['cost', 'cost --by model --since 7d'],
      suggestFor: ['spend', 'spending', 'tokens', 'bill'],
      flags: {
        all: ALL_FLAG,
        by: {
          type: 'string',
          choices: ['day', 'project', 'thread', 'model'],
          description: 'What a row is, a day unless set',
          suggestFor: ['group', 'group-by'],
        },
        since: SINCE_FLAG,
        thread: { type: 'string', valueHint: 'name', description: 'Only this thread', completes: 'thread' },
      },
      load: async () => (await import('./cost.ts')).cost,
    }),
    'job list': defineCommand({
      summary: 'List jobs, newest first',
      examples: ['job list --state failed'],
      listsWork: true,
      flags: {
        batch: { type: 'string', valueHint: 'name', description: 'Only those of this batch' },
        state: {
          type: 'string',
          choices: [...OPEN_JOB_STATES, 'passed', ...UNPASSED_STATES],
          isRepeatable: true,
          isCommaSeparated: true,
          description: 'Only those in this state',
        },
        ...PAGE_FLAGS,
      },
      load: async () => (await jobs()).list,
    }),
    'job show': defineCommand({
      summary: "Show a job's prompt, turns, checks, denials and cost",
      examples: ['job show flaky'],
      args: { job: JOB },
      load: async () => (await jobs()).show,
    }),
    'job wait': defineCommand({
      summary: 'Follow a job until it has ended',
      details: 'Ctrl-C leaves the job running.',
      examples: ['job wait flaky'],
      args: { job: JOB },
      flags: { ...WAIT_FLAGS, ...FOLLOW_FLAGS },
      load: async () => (await jobs()).wait,
    }),
    'job cancel': defineCommand({
      summary: 'Stop a job. What its agent has done stays',
      examples: ['job cancel flaky', 'job cancel --all'],
      suggestFor: ['kill'],
      args: { job: { ...JOB, isRequired: false } },
      flags: { all: { type: 'boolean', description: 'Every job that has not ended' } },
      load: async () => (await jobs()).cancel,
    }),
    'job retry': defineCommand({
      summary: 'Run a job again that did not pass, from where it stopped',
      details: 'It gets its retries and limits afresh. The jobs that were skipped for its sake run too.',
      examples: ['job retry flaky --allow "command:npm install"'],
      args: { job: JOB },
      flags: {
        ...limitFlags('the job'),
        ...ruleFlags("besides the job's rules"),
        detach: DETACH_FLAG,
        ...WAIT_FLAGS,
        ...FOLLOW_FLAGS,
      },
      load: async () => (await jobs()).retry,
    }),
    compare: defineCommand({
      summary: 'Set the checks, changes, time and cost of "run --on" side by side',
      examples: ['compare'],
      args: { batch: { name: 'NAME', description: "A comparison's name or ID. The latest unless set" } },
      load: async () => (await import('./comparison.ts')).compare,
    }),
    pick: defineCommand({
      summary: "Merge one thread's work of a comparison, and clear the others",
      details: 'The work of the others is kept on branches under hq-kept/.',
      examples: ['pick flaky-codex'],
      suggestFor: ['choose', 'winner'],
      args: { thread: THREAD },
      flags: {
        message: { type: 'string', short: 'm', description: 'The message of the commit' },
        squash: { type: 'boolean', description: 'Merge it as one commit' },
        check: {
          type: 'string',
          valueHint: 'command',
          description: 'A shell command that must succeed on the merged files',
        },
        yes: YES_FLAG,
      },
      load: async () => (await import('./comparison.ts')).pick,
    }),
    ...TIMING_COMMANDS,
  },
};

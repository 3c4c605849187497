// The commands for plans: Markdown files that a person approves, and that agents then carry out a milestone at a time.

import { defineCommand, type IArgument, type IFlag, type IFlags, type ITopic } from '../../framework/index.ts';
import { limitFlags, PAGE_FLAGS, RETRY_FLAGS, YES_FLAG } from '../flags.ts';
import { OPERATOR_FLAGS, PLAN_AGENT_FLAGS } from './flags.ts';

const DIRECTORY = {
  name: 'DIR',
  description: "The plan's folder. This one if it has a plan.md, or else ./plan",
} as const satisfies IArgument;

const CONFIRMATION_FLAGS = {
  yes: YES_FLAG,
  expect: {
    type: 'string',
    valueHint: 'digest',
    description: 'Refuse unless the plan is unchanged since an earlier run printed this digest',
  },
  ...OPERATOR_FLAGS,
} as const satisfies IFlags;

const CHECK_FLAG = {
  type: 'string',
  valueHint: 'command',
  isRequired: true,
  isRepeatable: true,
  description: 'A shell command that must succeed in the workspace. It is recorded as the evidence',
  suggestFor: ['test', 'verify'],
} as const satisfies IFlag;

const DIRECTORY_FLAG = {
  type: 'string',
  valueHint: 'dir',
  isRequired: true,
  description: "The plan's folder",
} as const satisfies IFlag;

const files = (): Promise<typeof import('./files.ts')> => import('./files.ts');
const deciding = (): Promise<typeof import('./decide.ts')> => import('./decide.ts');
const reading = (): Promise<typeof import('./read.ts')> => import('./read.ts');
const running = (): Promise<typeof import('./run.ts')> => import('./run.ts');

export const PLAN_TOPIC: ITopic = {
  name: 'plan',
  summary: 'Write and approve a plan, and have agents carry it out',
  details: 'The usual order is "plan init", edit the files, "plan approve", and "plan run".',
  commands: {
    'plan init': defineCommand({
      summary: 'Write a plan to fill in',
      examples: ['plan init --title "CSV export" --milestones 2'],
      suggestFor: ['init', 'new', 'create'],
      commonFlags: ['json'],
      args: { directory: { name: 'DIR', description: "The plan's folder, ./plan unless set" } },
      flags: {
        title: { type: 'string', description: "The plan's title. The folder's name unless set" },
        milestones: { type: 'integer', description: 'How many, 3 unless set. With 0, the plan is one piece of work' },
      },
      load: async () => (await files()).init,
    }),
    'plan check': defineCommand({
      summary: "List a plan's problems, by file and line",
      examples: ['plan check --fix'],
      suggestFor: ['lint', 'validate'],
      commonFlags: ['json'],
      args: { directory: DIRECTORY },
      flags: { fix: { type: 'boolean', description: 'Give an ID to each milestone that has none' } },
      load: async () => (await files()).check,
    }),
    'plan approve': defineCommand({
      summary: 'Show what has changed since the last approval, and approve that',
      examples: ['plan approve'],
      args: { directory: DIRECTORY },
      flags: CONFIRMATION_FLAGS,
      load: async () => (await deciding()).approve,
    }),
    'plan run': defineCommand({
      summary: 'Have an agent carry out an approved plan, a milestone at a time',
      details:
        'It is a job, which goes on without this terminal. It stops at the first failure: run it again to continue.',
      examples: ['plan run --check "npm test"'],
      isFeatured: true,
      suggestFor: ['execute'],
      args: { directory: DIRECTORY },
      flags: {
        check: CHECK_FLAG,
        milestone: {
          type: 'string',
          valueHint: 'n',
          isRepeatable: true,
          isCommaSeparated: true,
          description: 'Only this milestone, by its number or ID',
        },
        skill: {
          type: 'string',
          valueHint: 'name',
          description: 'Start each milestone with this skill, such as jg-execute',
        },
        worktree: {
          type: 'boolean',
          description: 'Work in Git worktrees. The last has the work of all the milestones',
        },
        ...RETRY_FLAGS,
        retries: {
          ...RETRY_FLAGS.retries,
          description: "How often a milestone's failed check goes back to the agent, 0 unless set",
        },
        ...limitFlags('the plan'),
        detach: { type: 'boolean', description: "Print the job's ID once it is recorded, and exit" },
        ...PLAN_AGENT_FLAGS,
      },
      load: async () => (await running()).run,
    }),
    'plan status': defineCommand({
      summary: "Show a plan's progress, and what blocks it",
      examples: ['plan status'],
      suggestFor: ['progress', 'show'],
      args: { directory: DIRECTORY },
      load: async () => (await reading()).status,
    }),
    'plan revise': defineCommand({
      summary: "Stop a plan's agents, so that you or another agent can rewrite it",
      examples: ['plan revise --prompt "Drop the XML format" --breakdown'],
      suggestFor: ['edit'],
      args: { directory: DIRECTORY },
      flags: {
        prompt: { type: 'string', description: 'Have an agent make this change, with the skill jg-plan' },
        breakdown: {
          type: 'boolean',
          description: 'Have an agent update the milestones to match, with the skill jg-breakdown',
        },
        ...PLAN_AGENT_FLAGS,
      },
      load: async () => (await import('./revise.ts')).revise,
    }),
    'plan complete': defineCommand({
      summary: 'Run a check, and record it as the evidence for work done outside "plan run"',
      examples: ['plan complete --check "npm test" --milestone 2'],
      suggestFor: ['done', 'finish'],
      args: { directory: DIRECTORY },
      flags: {
        check: CHECK_FLAG,
        milestone: {
          type: 'string',
          valueHint: 'n',
          description: 'By its number or ID. The first unfinished one unless set',
        },
        ...OPERATOR_FLAGS,
      },
      load: async () => (await running()).complete,
    }),
    'plan accept': defineCommand({
      summary: 'Trust the approvals and completions that came with the files, as from a clone',
      details: 'It shows them first.',
      examples: ['plan accept'],
      args: { directory: DIRECTORY },
      flags: CONFIRMATION_FLAGS,
      load: async () => (await deciding()).accept,
    }),
    'plan reject': defineCommand({
      summary: 'Discard the approvals and completions that came with the files',
      details: 'It writes coordination.json again from what was decided here.',
      examples: ['plan reject'],
      args: { directory: DIRECTORY },
      flags: CONFIRMATION_FLAGS,
      load: async () => (await deciding()).reject,
    }),
    'plan revoke': defineCommand({
      summary: "End a plan's authorization, and interrupt its agents",
      examples: ['plan revoke'],
      args: { directory: DIRECTORY },
      flags: OPERATOR_FLAGS,
      load: async () => (await deciding()).revoke,
    }),
    'plan repair': defineCommand({
      summary: "Finish an interrupted write of a plan's files",
      examples: ['plan repair'],
      args: { directory: DIRECTORY },
      flags: {
        abandon: { type: 'boolean', description: 'Give the write up, and leave the files as they are' },
        ...OPERATOR_FLAGS,
      },
      load: async () => (await deciding()).repair,
    }),
  },
};

/** The commands that mirror a plan's reads. Help lists them with the other mirrors, under `api`. */
export const PLAN_READ_COMMANDS: ITopic['commands'] = {
  'plan-status': defineCommand({
    summary: "Read a plan's status",
    examples: ['plan-status --directory plan'],
    flags: { directory: DIRECTORY_FLAG },
    load: async () => (await reading()).status,
  }),
  'plan-milestones': defineCommand({
    summary: "List a plan's milestones",
    examples: ['plan-milestones --directory plan'],
    flags: { directory: DIRECTORY_FLAG, ...PAGE_FLAGS },
    load: async () => (await reading()).milestones,
  }),
};

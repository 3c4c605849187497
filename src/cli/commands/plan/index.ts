import type { ICliCommand, IFlag, IPositional } from '../../framework/command.ts';
import { PROVIDER_CHOICE, SETTING_FLAGS, WAIT_FLAGS } from '../flags.ts';
import { ruleFlags } from '../rule-flags.ts';

const DIRECTORY: IPositional = {
  name: 'DIR',
  description: "The plan's folder. This one if it has a plan.md, or else ./plan",
};
const OPERATOR: Record<string, IFlag> = {
  operator: {
    type: 'string',
    valueHint: 'name',
    description: 'Who decides, for the record. Your login name unless set',
  },
};
const CONFIRMATION: Record<string, IFlag> = {
  yes: { type: 'boolean', description: 'Do not ask' },
  expect: {
    type: 'string',
    valueHint: 'digest',
    description: 'Refuse unless it is still as an earlier run showed it, which printed this',
  },
  ...OPERATOR,
};
const CHECK: IFlag = {
  type: 'string',
  valueHint: 'command',
  isRequired: true,
  isRepeatable: true,
  description: 'A shell command that must succeed in the workspace. It is recorded as the evidence',
};
const { 'output-schema': _schema, ...AGENT_SETTINGS } = SETTING_FLAGS;
const AGENT: Record<string, IFlag> = {
  ...PROVIDER_CHOICE,
  ...AGENT_SETTINGS,
  ...ruleFlags("in the plan's threads"),
  ...WAIT_FLAGS,
};
const TARGET: Record<string, IFlag> = {
  directory: { type: 'string', valueHint: 'dir', isRequired: true, description: "The plan's folder" },
};

const files = (): Promise<typeof import('./files.ts')> => import('./files.ts');
const deciding = (): Promise<typeof import('./decide.ts')> => import('./decide.ts');
const reading = (): Promise<typeof import('./read.ts')> => import('./read.ts');
const running = (): Promise<typeof import('./run.ts')> => import('./run.ts');

/** The commands for plans. */
export const PLAN_CLI_COMMANDS: Record<string, ICliCommand> = {
  'plan init': {
    summary: 'Write a plan to fill in',
    positionals: [{ ...DIRECTORY, description: 'Its folder, ./plan unless set' }],
    flags: {
      title: { type: 'string', valueHint: 'text', description: "The folder's name unless set" },
      milestones: {
        type: 'number',
        valueHint: 'n',
        description: 'How many, 3 unless set. With 0, the plan is one piece of work',
      },
    },
    load: async () => (await files()).init,
  },
  'plan check': {
    summary: "List a plan's problems, by file and line",
    positionals: [DIRECTORY],
    flags: { fix: { type: 'boolean', description: 'Give an ID to each milestone that has none' } },
    load: async () => (await files()).check,
  },
  'plan approve': {
    summary: 'Show what has changed since the last approval, and approve that',
    positionals: [DIRECTORY],
    flags: CONFIRMATION,
    load: async () => (await deciding()).approve,
  },
  'plan accept': {
    summary: 'Show the approvals and completions that came with the files, as from a clone, and make them count here',
    positionals: [DIRECTORY],
    flags: CONFIRMATION,
    load: async () => (await deciding()).accept,
  },
  'plan reject': {
    summary: 'Discard those, and write coordination.json again from what was decided here',
    positionals: [DIRECTORY],
    flags: CONFIRMATION,
    load: async () => (await deciding()).reject,
  },
  'plan run': {
    summary: 'Have an agent carry out an approved plan, a milestone at a time',
    positionals: [DIRECTORY],
    flags: {
      check: CHECK,
      milestone: {
        type: 'string',
        valueHint: 'n',
        isRepeatable: true,
        description: 'Only this one, by its number or ID',
      },
      skill: {
        type: 'string',
        valueHint: 'name',
        description: 'Start each milestone with this skill, such as jg-execute',
      },
      ...AGENT,
      ...OPERATOR,
    },
    load: async () => (await running()).run,
  },
  'plan revise': {
    summary: "Stop a plan's agents, so that you or another agent can rewrite it",
    positionals: [DIRECTORY],
    flags: {
      prompt: {
        type: 'string',
        valueHint: 'text',
        description: 'Have an agent make this change, with the skill jg-plan',
      },
      breakdown: {
        type: 'boolean',
        description: 'Have an agent bring the milestones into line, with the skill jg-breakdown',
      },
      ...AGENT,
      ...OPERATOR,
    },
    load: async () => (await import('./revise.ts')).revise,
  },
  'plan status': {
    summary: 'Show where a plan stands, and what blocks it',
    positionals: [DIRECTORY],
    load: async () => (await reading()).status,
  },
  'plan complete': {
    summary: 'Run a check, and record it as the evidence for work that was done outside "plan run"',
    positionals: [DIRECTORY],
    flags: {
      check: CHECK,
      milestone: {
        type: 'string',
        valueHint: 'n',
        description: 'By its number or ID. The first unfinished one unless set',
      },
      ...OPERATOR,
    },
    load: async () => (await running()).complete,
  },
  'plan revoke': {
    summary: "End a plan's authorization, and interrupt its agents",
    positionals: [DIRECTORY],
    flags: OPERATOR,
    load: async () => (await deciding()).revoke,
  },
  'plan repair': {
    summary: "Finish a write of a plan's files that was cut off",
    positionals: [DIRECTORY],
    flags: { abandon: { type: 'boolean', description: 'Give it up, and leave the files as they are' }, ...OPERATOR },
    load: async () => (await deciding()).repair,
  },
  'plan-status': { summary: "Read a plan's status", flags: TARGET, load: async () => (await reading()).status },
  'plan-milestones': {
    summary: "List a plan's milestones",
    flags: {
      ...TARGET,
      limit: { type: 'number', valueHint: 'n', description: 'Rows in a page, 32 unless set' },
      cursor: { type: 'string', valueHint: 'text', description: 'The nextCursor of the previous page' },
    },
    load: async () => (await reading()).milestones,
  },
};

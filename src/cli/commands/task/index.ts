import type { ICliCommand, IFlag, IPositional } from '../../framework/command.ts';
import { ruleFlags } from '../rule-flags.ts';

const TASK: IPositional = { name: 'TASK', description: "A task's ID, or its start. The latest task unless set" };
const NAMED_TASK: IPositional = { name: 'TASK', description: "A task's ID, or its start", isRequired: true };
const REQUEST: IPositional = { name: 'REQUEST', description: "A request's ID, or its start", isRequired: true };
const OWNER: Record<string, IFlag> = {
  operator: { type: 'string', valueHint: 'ref', description: 'Whose tasks, if a program made them for somebody else' },
};
const TIMEOUT: Record<string, IFlag> = {
  timeout: { type: 'number', valueHint: 'seconds', description: 'Stop waiting after this long. The task goes on' },
};
const FOLLOW: Record<string, IFlag> = {
  detach: { type: 'boolean', description: "Print the task's ID, and leave" },
  ...TIMEOUT,
  ...OWNER,
};

const running = (): Promise<typeof import('./run.ts')> => import('./run.ts');
const reading = (): Promise<typeof import('./read.ts')> => import('./read.ts');

/** The commands for tasks, each of two words. */
export const TASK_COMMANDS: Record<string, ICliCommand> = {
  'task run': {
    summary: 'Give a goal to a lead agent that may delegate to others, and print its report',
    positionals: [{ name: 'GOAL', description: 'What to do. Piped input is appended', isRest: true }],
    flags: {
      lead: { type: 'string', valueHint: 'provider', isRequired: true, description: 'The agent that gets the goal' },
      with: {
        type: 'string',
        valueHint: '[role=]provider',
        isRepeatable: true,
        description: 'An agent that it may delegate to. Repeat for more',
      },
      turns: {
        type: 'number',
        valueHint: 'n',
        description: 'How many turns the agents may take in all, 20 unless set',
      },
      spawns: { type: 'number', valueHint: 'n', description: 'How many more agents they may start, none unless set' },
      effect: {
        type: 'string',
        valueHint: 'read|write|commit|push',
        isRepeatable: true,
        description: 'What they are told that they may do. read and write unless set',
      },
      ...ruleFlags('for the lead and those given by --with'),
      ...FOLLOW,
    },
    load: async () => (await running()).run,
  },
  'task list': {
    summary: 'List tasks, newest first',
    flags: { limit: { type: 'number', valueHint: 'n', description: 'How many, 32 unless set' }, ...OWNER },
    load: async () => (await reading()).list,
  },
  'task show': {
    summary: "Draw a task's requests as a tree. On a terminal it follows them while they move",
    positionals: [TASK],
    flags: { ...TIMEOUT, ...OWNER },
    load: async () => (await reading()).show,
  },
  'task report': {
    summary: "Print a request's latest report, exactly",
    positionals: [TASK, { name: 'REQUEST', description: "A request's ID, or its start. The goal unless set" }],
    flags: OWNER,
    load: async () => (await reading()).report,
  },
  'task wait': {
    summary: 'Follow a task, and print its report',
    positionals: [TASK],
    flags: { ...TIMEOUT, ...OWNER },
    load: async () => (await running()).wait,
  },
  'task input': {
    summary: "Answer an agent's question, and follow the task",
    positionals: [NAMED_TASK, { name: 'TEXT', description: 'The answer. Piped input is appended', isRest: true }],
    flags: { request: { type: 'string', valueHint: 'id', description: 'Which request, if several ask' }, ...FOLLOW },
    load: async () => (await running()).input,
  },
  'task resume': {
    summary: 'Reopen the agents after a pause or a restart, and follow the task',
    positionals: [TASK],
    flags: {
      turns: { type: 'number', valueHint: 'n', description: 'Allow this many more turns' },
      all: {
        type: 'boolean',
        description: 'Also resume paused members, and turn automatic dispatch on, as after a restore',
      },
      ...FOLLOW,
    },
    load: async () => (await running()).resume,
  },
  'task retry': {
    summary: 'Ask again for a goal that failed, and follow the task',
    positionals: [TASK],
    flags: FOLLOW,
    load: async () => (await running()).retry,
  },
  'task dispatch': {
    summary: "Allow a request's next turn, and follow the task",
    positionals: [NAMED_TASK, REQUEST],
    flags: FOLLOW,
    load: async () => (await running()).dispatch,
  },
  'task cancel': {
    summary: 'Cancel one request, which its parent is told, and follow the task',
    positionals: [NAMED_TASK, REQUEST],
    flags: FOLLOW,
    load: async () => (await running()).cancel,
  },
  'task pause': {
    summary: 'Start no more turns in a task',
    positionals: [TASK],
    flags: OWNER,
    load: async () => (await running()).pause,
  },
  'task stop': {
    summary: 'End a task for good, and interrupt its agents',
    positionals: [NAMED_TASK],
    flags: OWNER,
    load: async () => (await running()).stop,
  },
};

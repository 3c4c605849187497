// The commands for tasks, in which a lead agent delegates parts of a goal to other agents.

import { defineCommand, type IArgument, type ITopic } from '../../framework/index.ts';
import { PAGE_FLAGS } from '../flags.ts';
import { FOLLOW_FLAGS, OWNER_FLAGS, TASK_RUN_FLAGS, TASK_TIMEOUT_FLAG } from './flags.ts';

const TASK = { name: 'TASK', description: "A task's ID. The latest task unless set" } as const satisfies IArgument;
const NAMED_TASK = { name: 'TASK', description: "A task's ID", isRequired: true } as const satisfies IArgument;
const REQUEST = { name: 'REQUEST', description: "A request's ID", isRequired: true } as const satisfies IArgument;

const running = (): Promise<typeof import('./run.ts')> => import('./run.ts');
const reading = (): Promise<typeof import('./read.ts')> => import('./read.ts');

export const TASK_TOPIC: ITopic = {
  name: 'task',
  summary: 'Have agents delegate to each other',
  details: 'In a task, a request is a piece of work that one member asks of another, and a report is its result.',
  commands: {
    'task run': defineCommand({
      summary: 'Give a goal to a lead agent that may delegate, and print its report',
      details:
        "A bare --model, --effort, --permission-mode, --sandbox or --native-agent is for the members on the lead's provider. ROLE=VALUE is for one member.",
      examples: [
        'task run "Fix the flaky test and have it reviewed" --lead claude --with reviewer=codex',
        'task run "Audit the parser" --lead claude --with codex --model opus --sandbox codex=read-only',
      ],
      isFeatured: true,
      suggestFor: ['delegate', 'team', 'create', 'new', 'start'],
      args: { goal: { name: 'GOAL', description: 'What to do. Piped input is appended', isRest: true } },
      flags: TASK_RUN_FLAGS,
      load: async () => (await running()).run,
    }),
    'task list': defineCommand({
      summary: 'List tasks, newest first',
      examples: ['task list'],
      listsWork: true,
      suggestFor: ['ls', 'tasks'],
      flags: { limit: { ...PAGE_FLAGS.limit, description: 'How many, 32 unless set' }, ...OWNER_FLAGS },
      load: async () => (await reading()).list,
    }),
    'task show': defineCommand({
      summary: "Draw a task's requests as a tree",
      details: 'On a terminal it redraws the tree until nothing in the task is running.',
      examples: ['task show 3f2a9c1e'],
      suggestFor: ['tree', 'status'],
      args: { task: TASK },
      flags: { timeout: TASK_TIMEOUT_FLAG, ...OWNER_FLAGS },
      load: async () => (await reading()).show,
    }),
    'task report': defineCommand({
      summary: "Print a request's latest report, exactly",
      examples: ['task report'],
      args: { task: TASK, request: { name: 'REQUEST', description: "A request's ID. The goal unless set" } },
      flags: OWNER_FLAGS,
      load: async () => (await reading()).report,
    }),
    'task wait': defineCommand({
      summary: 'Follow a task, and print its report',
      examples: ['task wait 3f2a9c1e'],
      args: { task: TASK },
      flags: { timeout: TASK_TIMEOUT_FLAG, ...OWNER_FLAGS },
      load: async () => (await running()).wait,
    }),
    'task input': defineCommand({
      summary: "Answer an agent's question, and follow the task",
      examples: ['task input 3f2a9c1e "Use the staging database"'],
      args: {
        task: NAMED_TASK,
        text: { name: 'TEXT', description: 'The answer. Piped input is appended', isRest: true },
      },
      flags: {
        request: { type: 'string', valueHint: 'id', description: 'Which request, if several ask' },
        ...FOLLOW_FLAGS,
      },
      load: async () => (await running()).input,
    }),
    'task resume': defineCommand({
      summary: 'Reopen the agents after a pause or a restart, and follow the task',
      examples: ['task resume --turns 10'],
      args: { task: TASK },
      flags: {
        turns: { type: 'integer', description: 'Allow this many more turns' },
        all: {
          type: 'boolean',
          description: 'Also resume paused members and turn automatic dispatch on, as after a restore',
        },
        ...FOLLOW_FLAGS,
      },
      load: async () => (await running()).resume,
    }),
    'task retry': defineCommand({
      summary: 'Ask again for a goal that failed, and follow the task',
      examples: ['task retry'],
      args: { task: TASK },
      flags: FOLLOW_FLAGS,
      load: async () => (await running()).retry,
    }),
    'task dispatch': defineCommand({
      summary: "Allow a request's next turn, and follow the task",
      examples: ['task dispatch 3f2a9c1e 77b0d4aa'],
      args: { task: NAMED_TASK, request: REQUEST },
      flags: FOLLOW_FLAGS,
      load: async () => (await running()).dispatch,
    }),
    'task cancel': defineCommand({
      summary: 'Cancel one request, tell its parent, and follow the task',
      examples: ['task cancel 3f2a9c1e 77b0d4aa'],
      args: { task: NAMED_TASK, request: REQUEST },
      flags: FOLLOW_FLAGS,
      load: async () => (await running()).cancel,
    }),
    'task pause': defineCommand({
      summary: 'Start no more turns in a task',
      examples: ['task pause'],
      args: { task: TASK },
      flags: OWNER_FLAGS,
      load: async () => (await running()).pause,
    }),
    'task stop': defineCommand({
      summary: 'End a task for good, and interrupt its agents',
      examples: ['task stop 3f2a9c1e'],
      suggestFor: ['kill', 'abort'],
      args: { task: NAMED_TASK },
      flags: OWNER_FLAGS,
      load: async () => (await running()).stop,
    }),
  },
};

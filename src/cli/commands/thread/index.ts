// The commands that list threads, and create, change, close and reopen them.

import { defineCommand, type IArgument, type IFlags, type ITopic } from '../../framework/index.ts';
import {
  PAGE_FLAGS,
  PROVIDER,
  providerFlag,
  ruleFlags,
  SETTING_FLAGS,
  SETUP_FLAGS,
  THREAD,
  WAIT_FLAGS,
  WORKTREE_FLAGS,
} from '../flags.ts';

const NEW_NAME = { name: 'NAME', description: "The new thread's name" } as const satisfies IArgument;

const RESUME_FLAGS = {
  ...SETTING_FLAGS,
  unset: {
    type: 'string',
    valueHint: 'setting',
    choices: ['effort', 'output-schema', 'permission-mode', 'sandbox'],
    isRepeatable: true,
    description: "Go back to the agent's own effort, output-schema, permission-mode or sandbox",
  },
} as const satisfies IFlags;

const UPDATE_FLAGS = {
  ...SETUP_FLAGS,
  removeEnv: { type: 'string', valueHint: 'name', isRepeatable: true, description: 'Take this variable away' },
  removeMcpServer: { type: 'string', valueHint: 'name', isRepeatable: true, description: 'Take this MCP server away' },
  removeMetadata: { type: 'string', valueHint: 'key', isRepeatable: true, description: 'Take this label away' },
} as const satisfies IFlags;

const changes = (): Promise<typeof import('./change.ts')> => import('./change.ts');
const creation = (): Promise<typeof import('./create.ts')> => import('./create.ts');

export const THREAD_TOPIC: ITopic = {
  name: 'thread',
  summary: 'List, create, fork, close and reopen threads',
  details:
    'A thread is a conversation that this controller runs. "help history" also covers those that were started in a terminal.',
  commands: {
    'thread list': defineCommand({
      summary: 'List threads, with how the last turn of each ended',
      examples: ['thread list --limit 10'],
      listsWork: true,
      isFeatured: true,
      suggestFor: ['ls', 'list', 'jobs', 'runs'],
      flags: PAGE_FLAGS,
      load: async () => (await import('./list.ts')).list,
    }),
    'thread-create': defineCommand({
      summary: 'Start a thread without sending it anything',
      examples: ['thread-create claude review --permission-mode plan'],
      suggestFor: ['new', 'create', 'start', 'add'],
      args: { provider: PROVIDER, name: NEW_NAME },
      flags: { ...SETTING_FLAGS, ...SETUP_FLAGS, ...WORKTREE_FLAGS, ...ruleFlags('in this thread') },
      load: async () => (await creation()).create,
    }),
    'thread-adopt': defineCommand({
      summary: 'Take over a session that was started elsewhere, once it is closed there',
      examples: ['thread-adopt 3f2a9c1e review'],
      suggestFor: ['adopt', 'attach', 'import'],
      args: {
        session: { name: 'SESSION', description: 'A session\'s ID, from "threads" or "ps"', isRequired: true },
        name: NEW_NAME,
      },
      flags: { provider: providerFlag("Look only among this provider's sessions") },
      load: async () => (await creation()).adopt,
    }),
    'thread-fork': defineCommand({
      summary: 'Copy a thread into a new one',
      examples: ['thread-fork flaky second-try'],
      suggestFor: ['fork', 'copy', 'clone', 'branch', 'cp'],
      args: { thread: THREAD, name: NEW_NAME },
      load: async () => (await creation()).fork,
    }),
    'thread-rename': defineCommand({
      summary: 'Rename a thread',
      examples: ['thread-rename flaky login-race'],
      suggestFor: ['mv'],
      args: { thread: THREAD, name: { name: 'NAME', description: 'The new name', isRequired: true } },
      load: async () => (await changes()).rename,
    }),
    'thread-rules-set': defineCommand({
      summary: "Replace a thread's approval rules, or with none given, clear them",
      examples: ['thread-rules-set flaky --allow "command:npm test"'],
      args: { thread: THREAD },
      flags: ruleFlags('in this thread'),
      load: async () => (await changes()).setRules,
    }),
    'thread-compact': defineCommand({
      summary: 'Have the agent summarize its context',
      examples: ['thread-compact flaky'],
      args: { thread: THREAD },
      flags: WAIT_FLAGS,
      load: async () => (await changes()).compact,
    }),
    'thread-revert': defineCommand({
      summary: 'Drop a turn, and all after it, from the conversation',
      details: 'Files stay as they are. "thread-undo" puts those back.',
      examples: ['thread-revert flaky 3f2a9c1e'],
      suggestFor: ['rewind'],
      args: {
        thread: THREAD,
        turn: {
          name: 'TURN_ID',
          description: 'A turnId or an input\'s ID, from "actions" or "run --json"',
          isRequired: true,
        },
      },
      load: async () => (await changes()).revert,
    }),
    'thread-archive': defineCommand({
      summary: 'Archive a thread',
      examples: ['thread-archive flaky'],
      suggestFor: ['rm', 'delete', 'remove', 'hide'],
      args: { thread: THREAD },
      load: async () => (await changes()).archive,
    }),
    'thread-unarchive': defineCommand({
      summary: 'Bring an archived thread back',
      examples: ['thread-unarchive flaky'],
      args: { thread: THREAD },
      load: async () => (await changes()).unarchive,
    }),
    'thread-update': defineCommand({
      summary: "Change a thread's variables, MCP servers or metadata, from its next turn on",
      examples: ['thread-update flaky --metadata ticket=481 --remove-env DEBUG'],
      suggestFor: ['set', 'label', 'tag'],
      args: { thread: THREAD },
      flags: UPDATE_FLAGS,
      load: async () => (await changes()).update,
    }),
    'thread-close': defineCommand({
      summary: 'End the processes of an idle thread',
      details: 'Its history stays, and the next "run" opens it again.',
      examples: ['thread-close flaky'],
      suggestFor: ['kill', 'end', 'stop'],
      args: { thread: THREAD },
      load: async () => (await changes()).close,
    }),
    'thread-resume': defineCommand({
      summary: 'Open a closed thread, with other settings if you like',
      examples: ['thread-resume flaky --permission-mode acceptEdits'],
      suggestFor: ['resume', 'reopen', 'open'],
      args: { thread: THREAD },
      flags: {
        ...RESUME_FLAGS,
        noPlan: { type: 'boolean', description: 'Release it from the plan that it was bound to' },
      },
      load: async () => (await changes()).resume,
    }),
    recover: defineCommand({
      summary: 'Open an uncertain thread, once you know that nothing else drives it',
      examples: ['recover flaky'],
      args: { thread: THREAD },
      flags: RESUME_FLAGS,
      load: async () => (await changes()).recover,
    }),
  },
};

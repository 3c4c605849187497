// The commands that list, search and print conversations, whether a controller or a terminal started them.

import { defineCommand, type IArgument, type IFlags, type ITopic } from '../../framework/index.ts';
import { ACCOUNT_FLAG, ALL_FLAG, PAGE_FLAGS, providerFlag } from '../flags.ts';

const PROVIDER_FILTER = providerFlag("Look only among this provider's sessions");

const SESSION = {
  name: 'SESSION',
  description: "A thread's name or ID, or a session's ID",
  completes: 'thread',
} as const satisfies IArgument;

const CONVERSATION_FLAGS = {
  last: {
    type: 'integer',
    minimum: 1,
    valueHint: 'turns',
    description: 'Only this many of the latest turns',
    suggestFor: ['tail', 'limit', 'n'],
  },
  provider: PROVIDER_FILTER,
  nativeId: { type: 'string', valueHint: 'id', description: 'In place of SESSION' },
} as const satisfies IFlags;

const conversations = (): Promise<typeof import('./conversation.ts')> => import('./conversation.ts');
const sessions = (): Promise<typeof import('./sessions.ts')> => import('./sessions.ts');

export const HISTORY_TOPIC: ITopic = {
  name: 'history',
  summary: 'List, search, read and export conversations, those from terminals too',
  details:
    'A session is a conversation in the history of an agent\'s own CLI. "ps" has those that are open now, "threads" all that are saved, and "thread list" only the threads of this controller.',
  commands: {
    ps: defineCommand({
      summary: 'List the sessions that are open now, those in terminals too',
      examples: ['ps'],
      flags: { all: ALL_FLAG },
      listsWork: true,
      isFeatured: true,
      suggestFor: ['ls', 'list', 'top', 'running', 'active', 'agents'],
      load: async () => (await sessions()).ps,
    }),
    threads: defineCommand({
      summary: 'List all saved sessions, latest first, those from terminals too',
      examples: ['threads --search login'],
      suggestFor: ['ls', 'list', 'conversations', 'sessions', 'all', 'a'],
      flags: {
        account: ACCOUNT_FLAG,
        provider: PROVIDER_FILTER,
        workspaceRoot: { type: 'string', valueHint: 'dir', description: 'Only this folder, with those under it' },
        search: {
          type: 'string',
          description: 'Only sessions whose title or preview has this text',
          suggestFor: ['filter', 'grep'],
        },
        ...PAGE_FLAGS,
      },
      load: async () => (await sessions()).listSaved,
    }),
    show: defineCommand({
      summary: 'Print a conversation',
      examples: ['show flaky --last 2'],
      findsIdsAnywhere: true,
      isFeatured: true,
      suggestFor: ['logs', 'log', 'cat', 'view', 'read', 'transcript', 'get'],
      args: { nativeId: SESSION },
      flags: {
        account: ACCOUNT_FLAG,
        full: { type: 'boolean', description: 'Do not shorten tool calls and output', suggestFor: ['verbose', 'all'] },
        ...CONVERSATION_FLAGS,
      },
      load: async () => (await conversations()).show,
    }),
    export: defineCommand({
      summary: 'Write a whole conversation to standard output, as Markdown or JSON',
      examples: ['export flaky --format json'],
      suggestFor: ['dump', 'save', 'transcript'],
      args: { nativeId: SESSION },
      flags: {
        account: ACCOUNT_FLAG,
        format: {
          type: 'string',
          valueHint: 'markdown|json',
          choices: ['markdown', 'md', 'json'],
          description: 'Markdown unless set',
        },
        ...CONVERSATION_FLAGS,
      },
      load: async () => (await conversations()).exportConversation,
    }),
    'history-search': defineCommand({
      summary: 'Find text in saved sessions',
      examples: ['history-search race condition'],
      isFeatured: true,
      suggestFor: ['search', 'grep', 'find'],
      args: { words: { name: 'TEXT', description: 'What to find, in any letter case', isRest: true } },
      flags: {
        account: ACCOUNT_FLAG,
        text: { type: 'string', description: 'In place of TEXT', suggestFor: ['query'] },
        provider: PROVIDER_FILTER,
        workspaceRoot: { type: 'string', valueHint: 'dir', description: 'Only this folder, with those under it' },
        ...PAGE_FLAGS,
      },
      load: async () => (await sessions()).search,
    }),
  },
};

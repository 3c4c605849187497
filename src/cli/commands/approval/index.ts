// The commands that list and answer what agents ask: approvals, questions and the forms of MCP servers.

import { defineCommand, type IArgument, type IFlag, type ITopic } from '../../framework/index.ts';
import { PAGE_FLAGS, THREAD } from '../flags.ts';

const APPROVAL = {
  name: 'APPROVAL_ID',
  description:
    "A pending approval's ID. On a terminal, a thread's name shows that thread's approvals and asks about each",
  isRequired: true,
  completes: 'thread',
} as const satisfies IArgument;

const OPTION_FLAG = {
  type: 'string',
  valueHint: 'id',
  description: "Choose one of the agent's own options, where it lists some",
} as const satisfies IFlag;

export const APPROVAL_TOPIC: ITopic = {
  name: 'approval',
  summary: 'See and answer what agents are waiting for',
  details: 'On a terminal, "run" and "wait" ask you directly. --allow and --deny answer by rule.',
  commands: {
    approvals: defineCommand({
      summary: 'List the approvals and questions of agents, newest first',
      examples: ['approvals --state pending'],
      listsWork: true,
      suggestFor: ['pending', 'questions', 'requests'],
      args: { threadId: { ...THREAD, description: 'Only this thread', isRequired: false } },
      flags: {
        threadId: { type: 'string', valueHint: 'thread', description: 'In place of THREAD', completes: 'thread' },
        state: {
          type: 'string',
          choices: ['pending', 'answered', 'expired'],
          description: 'Only those in this state',
          suggestFor: ['pending', 'status'],
        },
        ...PAGE_FLAGS,
      },
      load: async () => (await import('./list.ts')).list,
    }),
    approve: defineCommand({
      summary: 'Allow a command, file change, tool call or permission',
      examples: ['approve flaky', 'approve 3f2a9c1e --always'],
      findsIdsAnywhere: true,
      isFeatured: true,
      suggestFor: ['allow', 'accept', 'yes', 'ok', 'permit'],
      args: { approval: APPROVAL },
      flags: {
        always: { type: 'boolean', description: 'Also allow this same call in this thread from now on' },
        expect: {
          type: 'string',
          valueHint: 'digest',
          description: 'Refuse unless the approval still has this digest',
        },
        forSession: {
          type: 'boolean',
          description: 'Allow similar calls for the rest of the session, where the agent offers that',
        },
        option: OPTION_FLAG,
      },
      load: async () => (await import('./reply.ts')).approve,
    }),
    deny: defineCommand({
      summary: 'Decline a command, a file change, a question or a form',
      details: 'The turn goes on without it.',
      examples: ['deny flaky', 'deny 3f2a9c1e'],
      findsIdsAnywhere: true,
      isFeatured: true,
      suggestFor: ['reject', 'decline', 'refuse', 'no'],
      args: { approval: APPROVAL },
      flags: { option: OPTION_FLAG },
      load: async () => (await import('./reply.ts')).deny,
    }),
    answer: defineCommand({
      summary: "Answer an agent's questions, or an MCP server's form",
      details:
        'With no ANSWER, it reads one from each line of standard input, which keeps a secret off the command line.',
      examples: ['answer flaky', 'answer 3f2a9c1e Blue "Cat, Owl"'],
      findsIdsAnywhere: true,
      isFeatured: true,
      suggestFor: ['reply', 'respond'],
      args: {
        approval: APPROVAL,
        answers: {
          name: 'ANSWER',
          description: "For each question in order, an option's label or number, or free text. For a form, NAME=VALUE",
          isRest: true,
        },
      },
      load: async () => (await import('./answer.ts')).answer,
    }),
  },
};

// The commands that send an input to an agent, follow its turn, and steer or stop it.

import { defineCommand, type ITopic } from '../../framework/index.ts';
import { THREAD, timeoutFlag, WAIT_FLAGS } from '../flags.ts';
import { HANDOFF_FLAGS, RUN_FLAGS } from './flags.ts';

export const TURN_TOPIC: ITopic = {
  name: 'turn',
  summary: 'Send prompts, and follow, steer or stop the turns that they start',
  details: 'A turn is all that an agent does for one input. Inputs to a busy thread wait in its queue.',
  commands: {
    run: defineCommand({
      summary: 'Send a prompt to an agent and print its answer',
      details:
        'With a check, a limit, --wait-for-quota, --fallback or --on, it is a job, which goes on without this terminal.',
      examples: [
        'run "What does this project do?"',
        'run --continue "Now add a test for it"',
        'run "Fix the flaky test" --provider claude --thread flaky --worktree',
        'run "Make the tests pass" --check "npm test" --time-limit 30m',
      ],
      isFeatured: true,
      suggestFor: ['send', 'ask', 'exec', 'chat', 'prompt', 'start', 'new', 'continue', 'resume', 'message'],
      args: { prompt: { name: 'PROMPT', description: 'What to ask. Piped input is appended', isRest: true } },
      flags: RUN_FLAGS,
      load: async () => (await import('./run.ts')).runOrStartJob,
    }),
    handoff: defineCommand({
      summary: "Have another agent continue a thread's work",
      details:
        'It gets a brief of the goal, what was said and what changed. The name, diff, undo and merge follow the work.',
      examples: ['handoff flaky --to codex "Finish the tests"'],
      isFeatured: true,
      suggestFor: ['switch', 'transfer', 'handover', 'takeover'],
      args: {
        thread: THREAD,
        prompt: { name: 'PROMPT', description: 'What to ask. To continue the work unless set', isRest: true },
      },
      flags: HANDOFF_FLAGS,
      load: async () => (await import('./run.ts')).handOff,
    }),
    wait: defineCommand({
      summary: "Follow a thread's latest turn, or an earlier input, and print its answer",
      details: 'Ctrl-C leaves the turn running.',
      examples: ['wait flaky', 'wait 3f2a9c1e --timeout 600'],
      findsIdsAnywhere: true,
      isFeatured: true,
      suggestFor: ['attach', 'follow', 'tail', 'join', 'result'],
      args: { input: { ...THREAD, description: "A thread's name or ID, or the action ID of an input" } },
      flags: WAIT_FLAGS,
      load: async () => (await import('./wait.ts')).wait,
    }),
    steer: defineCommand({
      summary: "Add text to a thread's running turn",
      examples: ['steer flaky "Leave the fixtures alone"'],
      isFeatured: true,
      suggestFor: ['send', 'tell', 'say', 'nudge'],
      args: {
        thread: THREAD,
        text: { name: 'TEXT', description: 'What to add. Piped input is appended', isRest: true },
      },
      flags: { timeout: timeoutFlag('Stop waiting after this long') },
      load: async () => (await import('./control.ts')).steer,
    }),
    interrupt: defineCommand({
      summary: "Stop a thread's running turn",
      details: 'The inputs that are queued behind it are paused.',
      examples: ['interrupt flaky'],
      isFeatured: true,
      suggestFor: ['cancel', 'kill', 'abort', 'stop', 'pause'],
      args: { thread: THREAD },
      load: async () => (await import('./control.ts')).interrupt,
    }),
    'queue-resume': defineCommand({
      summary: "Let a thread's paused inputs run",
      examples: ['queue-resume flaky'],
      suggestFor: ['resume', 'unpause'],
      args: { thread: THREAD },
      load: async () => (await import('./control.ts')).resumeQueue,
    }),
    'queue-cancel': defineCommand({
      summary: 'Withdraw a queued input',
      examples: ['queue-cancel 3f2a9c1e'],
      suggestFor: ['cancel', 'dequeue', 'withdraw'],
      args: { actionId: { name: 'ACTION_ID', description: "The input's ID", isRequired: true } },
      load: async () => (await import('./control.ts')).cancelQueued,
    }),
    watch: defineCommand({
      summary: 'Print events as they happen, one on each line',
      examples: ['watch', 'watch flaky --after-sequence 0'],
      suggestFor: ['logs', 'log', 'tail', 'follow', 'monitor'],
      args: { threadId: { ...THREAD, description: 'Only this thread', isRequired: false } },
      flags: {
        afterSequence: {
          type: 'integer',
          description: 'First replay the journal after this sequence',
          suggestFor: ['since'],
        },
        threadId: { type: 'string', valueHint: 'thread', description: 'In place of THREAD', completes: 'thread' },
        actionId: {
          type: 'string',
          valueHint: 'id',
          description: 'Only this action, and the approvals that can hold it up',
        },
      },
      load: async () => (await import('./watch.ts')).watch,
    }),
  },
};

import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fakeWorld } from './fake-provider.ts';
import { NODE } from './world.ts';

export const AGENT = join(import.meta.dir, 'acp-agent.ts');
export const chunk = (text, more) => ({
  sessionUpdate: 'agent_message_chunk',
  content: { type: 'text', text },
  ...more,
});
export const play = (thread, script, more) => thread.send(JSON.stringify(script), more).result;

/** What Qwen Code 0.15.10 asks before it runs a command. */
export const QWEN_PERMISSION = {
  toolCall: { toolCallId: 'call', kind: 'execute', rawInput: { command: 'touch x' } },
  options: [
    { optionId: 'proceed_always_project', name: 'Always Allow in project: touch *', kind: 'allow_always' },
    { optionId: 'proceed_always_user', name: 'Always Allow for user: touch *', kind: 'allow_always' },
    { optionId: 'proceed_once', name: 'Allow', kind: 'allow_once' },
    { optionId: 'cancel', name: 'Reject', kind: 'reject_once' },
  ],
};

/** A controller in this process, with the scripted agent as `mine`. `setup` is described in that agent's file. */
export async function agentWorld({ env, setup, authMethod, ...more } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'hq-acp-'));
  const mine = {
    command: NODE,
    args: [AGENT],
    env: { ...env, SETUP: JSON.stringify({ ...setup, folder }) },
    authMethod,
  };
  const world = await fakeWorld({ acpAgents: { mine }, env: { HOME: folder }, ...more });
  const close = world[Symbol.asyncDispose];
  return Object.assign(world, {
    newThread: (settings) => world.hq.threads.create({ provider: 'mine', ...settings }),
    /** The methods that the agent was called with, and the codes of the errors that it was answered with. */
    calls: () => readFileSync(join(folder, 'calls'), 'utf8').trim().split('\n'),
    [Symbol.asyncDispose]: () => close().finally(() => rmSync(folder, { recursive: true })),
  });
}

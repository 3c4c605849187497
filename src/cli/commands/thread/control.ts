import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { Thread } from '../../../controller/client/sdk/thread.ts';
import type { ISettingsChange } from '../../../controller/contracts/threads/settings.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { printResult } from '../../framework/output.ts';
import { readPrompt } from '../../framework/prompt-text.ts';
import { describeSteering, describeUndelivered, steeringDroppedBy } from '../../terminal/steering.ts';
import { sessionScope, withClient } from '../common/client.ts';
import { readAllSettings, readFileChoices, readRules } from '../common/settings.ts';

/** Does one thing, and gives the result to print with the sentence that says it. */
type IControl = (hq: HqClient, invocation: Invocation) => Promise<[result: unknown, sentence: string]>;

async function describeThread(thread: Thread, done: string = '', more: object = {}): Promise<[unknown, string]> {
  const record = await thread.read();
  const paused =
    record.pausedCount > 0
      ? ` Paused inputs: ${record.pausedCount}. Run them with: jg-agent-hq queue-resume ${record.name}`
      : '';
  const where = record.worktree ? `, in ${record.worktree.workingDirectory}` : '';
  return [
    { ...record, ...more },
    `${done}${done.endsWith('\n') ? '' : ' '}Thread ${record.name} is ${record.isArchived ? 'archived' : record.state}${where}.${paused}`.trim(),
  ];
}

function onThread(act: (thread: Thread, invocation: Invocation) => Promise<void>, done?: string): IControl {
  return async (hq: HqClient, invocation: Invocation) => {
    const thread = await hq.threads.get(invocation.argument(0));
    await act(thread, invocation);
    return describeThread(thread, done);
  };
}

function settingsChange(invocation: Invocation): ISettingsChange {
  const toName = (flag: string): string => flag.replace(/-(.)/g, (_dash, letter: string) => letter.toUpperCase());
  return {
    ...Object.fromEntries(invocation.texts('unset').map((flag) => [toName(flag), null])),
    ...readAllSettings(invocation),
  };
}

function readSwitch(text: string): boolean {
  if (!/^(on|off|true|false)$/i.test(text)) throw invalidRequest('The last argument is "on" or "off".');
  return /^(on|true)$/i.test(text);
}

const CONTROLS: Record<string, IControl> = {
  steer: async (hq: HqClient, invocation: Invocation) => {
    const thread = await hq.threads.get(invocation.argument(0));
    const steering = await thread.steer(await readPrompt(invocation.positionals.slice(1)));
    return describeThread(thread, describeSteering(steering), { steering });
  },
  interrupt: async (hq: HqClient, invocation: Invocation) => {
    const thread = await hq.threads.get(invocation.argument(0));
    const dropped = await steeringDroppedBy(hq, thread.id, () => thread.interrupt());
    const lines = dropped.map((each) => `${describeUndelivered(each)}\n`).join('');
    return describeThread(thread, lines, dropped.length > 0 ? { undeliveredSteering: dropped } : {});
  },
  recover: onThread((thread, invocation) =>
    thread.recover('Recovered from the command line', settingsChange(invocation)),
  ),
  'thread-create': async (hq: HqClient, invocation: Invocation) => {
    const options = {
      provider: invocation.argument(0),
      name: invocation.positionals[1],
      settings: readAllSettings(invocation),
      rules: readRules(invocation),
      ...readFileChoices(invocation),
    };
    return describeThread(await hq.threads.create(options));
  },
  'thread-adopt': async (hq: HqClient, invocation: Invocation) => {
    const options = { name: invocation.positionals[1], operatorConfirmation: 'Adopted from the command line' };
    const thread = await hq.threads.adopt(invocation.argument(0), { ...sessionScope(invocation), ...options });
    const [record, sentence] = await describeThread(thread);
    return [record, `${sentence} Continue it with: jg-agent-hq run --thread ${thread.name}`];
  },
  'thread-fork': async (hq: HqClient, invocation: Invocation) =>
    describeThread(await (await hq.threads.get(invocation.argument(0))).fork({ name: invocation.positionals[1] })),
  'thread-rename': onThread((thread, invocation) => thread.rename(invocation.argument(1))),
  'thread-rules-set': onThread(
    (thread, invocation) => thread.setRules(readRules(invocation) ?? {}),
    'The rules were replaced.',
  ),
  'thread-revert': onThread(
    (thread, invocation) => thread.revert(invocation.argument(1)),
    'The conversation was reverted. Files were not.',
  ),
  'thread-archive': onThread((thread) => thread.archive()),
  'thread-unarchive': onThread((thread) => thread.unarchive()),
  'thread-close': onThread((thread) => thread.close()),
  'thread-resume': onThread((thread, invocation) =>
    thread.resume(settingsChange(invocation), invocation.has('no-plan') ? { plan: null } : {}),
  ),
  'queue-resume': onThread((thread) => thread.resumeQueue()),
  'queue-cancel': async (hq: HqClient, invocation: Invocation) => {
    const { id: actionId, threadId } = await hq.turns.get(invocation.argument(0));
    const { result } = await hq.request({
      kind: 'action',
      action: { id: crypto.randomUUID(), command: { kind: 'queue-cancel', threadId, actionId } },
    });
    return [result, 'The input was withdrawn.'];
  },
  'skills-reload': onThread((thread) => thread.reloadSkills(), 'Skills were reloaded.'),
  'plugins-reload': async (hq: HqClient, invocation: Invocation) => {
    const receipt = await (await hq.threads.get(invocation.argument(0))).reloadPlugins();
    return [receipt, receipt.controlState === 'held' ? 'The agent put the reload off.' : 'Plugins were reloaded.'];
  },
  'mcp-reload': onThread((thread) => thread.mcp.reload(), 'The MCP settings are being reloaded.'),
  'mcp-reconnect': onThread(
    (thread, invocation) => thread.mcp.reconnect(invocation.argument(1)),
    'The server was reconnected.',
  ),
  'mcp-set-enabled': onThread(
    (thread, invocation) => thread.mcp.setEnabled(invocation.argument(1), readSwitch(invocation.argument(2))),
    'The server was switched.',
  ),
  'account-login-cancel': async (hq: HqClient, invocation: Invocation) => {
    const actionId = invocation.argument(0);
    await hq
      .provider((await hq.request({ kind: 'action-receipt', actionId })).result.provider ?? '')
      .cancelLogin(actionId);
    return [(await hq.request({ kind: 'login', actionId })).result, 'The sign-in is over.'];
  },
  'account-logout': async (hq: HqClient, invocation: Invocation) => {
    const provider = hq.provider(invocation.argument(0));
    await provider.logout();
    const account = await provider.account();
    return [
      account,
      account.state === 'authenticated' ? 'Signed out, but the environment still supplies credentials.' : 'Signed out.',
    ];
  },
};

export async function control(invocation: Invocation): Promise<undefined> {
  const [result, sentence] = await withClient(invocation, (hq) =>
    (CONTROLS[invocation.name] as IControl)(hq, invocation),
  );
  return printResult(invocation, invocation.name, result, () => sentence);
}

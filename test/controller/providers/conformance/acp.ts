import { expect, test } from 'bun:test';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { call, completed, role, sha256, waitingFor } from '../../../support/delegation.ts';
import { agentPids, longCommand } from '../../../support/processes.ts';
import { requestText, say, scripted } from '../../../support/world.ts';

const ACCEPT = { onApproval: () => 'accept' };
const OWN = {
  opencode: { models: ['scripted/a', 'scripted/b'], shell: (dir) => ({ name: 'bash', input: { workdir: dir } }) },
  gemini: {
    models: ['gemini-3.5-flash-lite', 'gemini-2.5-pro'],
    shell: (dir) => ({ name: 'run_shell_command', input: { dir_path: dir } }),
  },
};

export const NOT_IN_ACP = {
  unsupported: ['steer', 'thread-compact', 'thread-revert', 'thread-archive', 'skills', 'mcp-servers'],
  lacks: ['subagents', 'denials', 'questions', 'background work', 'efforts', 'instructions', 'saved item IDs'],
};

/** In place of the cases that need more than the protocol has. */
export function acpCases(context) {
  const { provider } = context;
  const { models, shell } = OWN[provider];
  // opencode takes several times as long to start as Gemini CLI.
  const withOwnProcess = provider === 'opencode' ? context.given('quick starts') : test;

  context.given('quick starts')(
    'takes the models and modes that the agent offers, keeps them when reopened, and refuses others',
    async () => {
      const { world } = context;
      expect((await world.hq.provider(provider).models()).map(({ id }) => id)).toEqual(expect.arrayContaining(models));
      const thread = await context.newThread({ settings: { model: models[0], permissionMode: 'PLAN' } });
      const modelOf = async (options) => {
        const prompt = scripted(world, say('Plain.'));
        expect((await thread.send(prompt, options).result).text).toBe('Plain.');
        return (await world.model.waitForRequest(prompt)).model;
      };
      const [first, second] = models.map((id) => id.split('/').at(-1));
      for (const wrong of [{ model: 'imagined' }, { model: models[1], effort: 'high' }])
        expect((await thread.send('Never', wrong).result).failure.code).toBe('JG_AGENT_HQ_SETTING_REJECTED');
      expect([await modelOf(), await modelOf({ model: models[1] })]).toEqual([first, second]);
      await thread.close();
      expect([await modelOf(), world.model.timesPrompted('Never')]).toEqual([second, 0]);
      expect((await thread.configuration()).settings).toMatchObject({ model: models[1], permissionMode: 'plan' });
    },
  );

  test('changes its model for a turn', async () => {
    const { world } = context;
    const thread = await context.anyThread();
    expect((await thread.send('Never', { model: 'imagined' }).result).failure.message).toContain(models[1]);
    const prompt = scripted(world);
    await thread.send(prompt, { model: models[1] }).result;
    expect(models[1]).toEndWith((await world.model.waitForRequest(prompt)).model);
  });

  context.given('thread-fork', 'quick starts')('forks a conversation', async () => {
    const { world } = context;
    const thread = await context.anyThread();
    await thread.send(scripted(world, say('Before the fork.'))).result;
    const next = scripted(world);
    await (await thread.fork()).send(next).result;
    expect(await requestText(world, next)).toContain('Before the fork.');
  });

  test('lets no rule allow a command in a guarded folder', async () => {
    const { world } = context;
    const thread = await context.anyThread({ allow: ['command:touch *'] });
    for (const [folder, isAllowed] of [
      ['plain', true],
      ['.claude', false],
    ]) {
      mkdirSync(join(world.workspaceRoot, folder), { recursive: true });
      const { name, input } = shell(folder);
      const step = { kind: 'tool', name, input: { ...input, command: 'touch here', description: 'There' } };
      await thread.send(scripted(world, step), { onApproval: () => 'decline' }).result;
      expect(existsSync(join(world.workspaceRoot, folder, 'here'))).toBe(isAllowed);
    }
  });

  withOwnProcess(
    'shows a conversation while it is open and once it is closed, and reaches no model for that',
    async () => {
      const { world } = context;
      const thread = await context.newThread();
      const prompts = [
        `/not-a-command ${scripted(world, { kind: 'command', command: 'echo ran' }, say('世界.'))}`,
        'Second',
      ];
      for (const prompt of prompts) await thread.send(prompt, ACCEPT).result;
      const requests = world.model.requests.length;
      const read = async () =>
        (await Array.fromAsync((await world.hq.sessions.get(thread.name)).items())).map(({ kind, text }) =>
          kind === 'command' ? kind : text,
        );
      const wanted = [prompts[0], 'command', '世界.', 'Second', 'Done.'];
      expect(await read()).toEqual(wanted);
      await thread.close();
      expect([await read(), world.model.requests.length]).toEqual([wanted, requests]);

      const listing = () => world.read('threads', { provider, limit: 1 });
      if (!(await context.refuses('threads', listing)))
        expect((await listing()).data).toMatchObject([{ managedId: thread.id }]);
    },
  );

  context.given('quick starts')('goes on with a closed conversation whose history has been read', async () => {
    const { world } = context;
    const thread = await context.newThread();
    await thread.send(scripted(world, say('世界.'))).result;
    await thread.close();
    await Array.fromAsync((await world.hq.sessions.get(thread.name)).items());
    const next = scripted(world);
    await thread.send(next).result;
    expect(await requestText(world, next)).toContain('世界.');
  });

  withOwnProcess('ends all that a killed agent started, never sends its turn again, and resumes', async () => {
    const { world } = context;
    const { command, started, ended } = longCommand(world);
    const before = agentPids(world);
    const thread = await context.newThread();
    const [pid] = agentPids(world).filter((each) => !before.includes(each));
    // Gemini CLI deletes the sessions that have had no turn whenever it starts in their folder.
    if (context.lacks('saving before a prompt')) await world.hq.provider(provider).configuration();
    await thread.send(scripted(world, say('Remember me.'))).result;
    const prompt = scripted(world, { kind: 'command', command });
    const turn = thread.send(prompt, ACCEPT);
    await started;
    process.kill(pid, 'SIGKILL');
    expect((await turn.result).status).toBe('uncertain');
    await ended;
    const next = scripted(world);
    expect((await thread.send(next).result).status).toBe('completed');
    expect([(await requestText(world, next)).includes('Remember me.'), world.model.timesPrompted(prompt)]).toEqual([
      true,
      1,
    ]);
  });

  test('gives a Claude parent its exact report, and has the agent tools without being asked about them', async () => {
    const { world } = context;
    const report = '# Review\n\n```js\n"引号"\n```\n';
    let identity;
    const child = role(world, function* () {
      identity = yield call('hq_identity');
      return completed(report);
    });
    let received;
    const parent = role(world, function* ({ reason, children }) {
      if (reason === 'start')
        return waitingFor((yield call('hq_delegate', { to: 'peer', summary: child.summary, body: '' })).requestId);
      received = children[0];
      return completed('Read.');
    });
    const task = await world.hq.tasks.create({
      title: 'Mixed',
      members: { lead: 'claude', peer: await context.anyThread() },
    });
    expect((await (await task.request('lead', parent.summary)).wait()).report.text).toBe('Read.');
    expect([JSON.stringify(received).includes(sha256(report)), JSON.stringify(identity)]).toEqual([
      true,
      expect.stringContaining(`"provider":"${provider}"`),
    ]);
    expect([child.packets.length, parent.packets.length]).toEqual([1, 2]);
  });
}

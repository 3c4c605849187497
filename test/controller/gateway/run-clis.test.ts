// `POST /api/run` on the loopback gateway, with the real CLIs.
import { beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { initRepository } from '../../support/git.ts';
import { rows } from '../../support/matrix.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { requestText, say, scripted } from '../../support/world.ts';
import { eventsOf, httpApi } from './support.ts';

// The test of the Python example has a run on Claude Code and the executable.
describe.each(rows([['codex', 'Node']], [['claude', 'executable']]))('%s on %s', (provider, form) => {
  const shared = sharedWorld(form);
  let api;
  let gateway;
  beforeAll(async () => {
    initRepository(shared.world.workspaceRoot, { 'notes.txt': 'Attached words\n' });
    const { url } = (await shared.world.cli(['ui', '--no-open'])).result;
    const authorization = `Bearer ${(await shared.world.cli(['http-token'])).stdout.trim()}`;
    gateway = { url, authorization };
    api = httpApi((path, init) => fetch(`${url}${path}`, { ...init, headers: { authorization } }));
  });

  test('one call takes a worktree, settings, rules, an attachment and a schema, and the command repeats it', async () => {
    const { world } = shared;
    const prompt = scripted(world, { kind: 'command', command: 'touch made' }, { kind: 'json', value: { count: 1 } });
    const { result } = await api.run({
      prompt,
      provider,
      thread: 'work',
      worktree: { branch: 'topic' },
      settings: { systemInstructions: 'Be brief, please' },
      rules: { allow: ['command:touch *'] },
      files: ['notes.txt'],
      outputSchema: {
        type: 'object',
        properties: { count: { type: 'integer' } },
        required: ['count'],
        additionalProperties: false,
      },
    });
    expect(result).toMatchObject({ status: 'completed', structuredOutput: { count: 1 } });
    const { worktree, rules } = await world.thread(result.threadId);
    const isMade = [worktree.path, world.workspaceRoot].map((folder) => existsSync(join(folder, 'made')));
    expect([worktree.branch, rules, isMade]).toEqual(['topic', {}, [true, false]]);
    for (const text of ['Attached words', 'Be brief, please']) expect(await requestText(world, prompt)).toContain(text);

    const next = { prompt: scripted(world, say('Once.')), thread: 'work', id: randomUUID() };
    const outcome = (await api.run(next)).result;
    const repeat = await world.cli(['run', next.prompt, '--thread=work', `--id=${next.id}`, '--json']);
    expect([repeat.result, world.model.timesPrompted(next.prompt)]).toEqual([outcome, 1]);
  });

  test.each([true, false])('a client that disconnects does not stop the turn, with stream %p', async (stream) => {
    const { world } = shared;
    const release = Promise.withResolvers();
    const request = {
      prompt: scripted(world, say('Finished.', { holdUntil: release.promise })),
      provider,
      thread: 'work',
      id: randomUUID(),
    };
    const leaving = new AbortController();
    const answer = api
      .post('run', { ...request, stream }, { signal: leaving.signal })
      .then((response) => response.text());
    await world.model.waitForRequest(request.prompt);
    leaving.abort();
    await expect(answer).rejects.toThrow();
    const repeat = await api.post('run', { ...request, stream: true });
    release.resolve();
    expect((await Array.fromAsync(eventsOf(repeat))).at(-1).data).toMatchObject({
      status: 'completed',
      text: 'Finished.',
    });
  });

  test("an agent's process gets no more rights through a run than through an action", async () => {
    const { world } = shared;
    const body = JSON.stringify({ prompt: 'Escape', provider, stream: true, rules: { allow: ['command:*'] } });
    const post = `curl -s --noproxy '*' $url/api/run -H 'Authorization: ${gateway.authorization}' -d '${body}'`;
    const urls = [(await world.read('http-open')).url, gateway.url];
    const command = `for url in ${urls.join(' ')}; do ${post}; done > answers.jsonl`;
    const prompt = scripted(world, { kind: 'command', command }, say('Tried.'));
    const settings = provider === 'codex' ? { sandbox: 'danger-full-access' } : undefined;
    await (await world.hq.threads.create({ provider, settings })).send(prompt, { onApproval: () => 'accept' }).result;
    const answers = (await Bun.file(join(world.workspaceRoot, 'answers.jsonl')).text()).trim().split('\n');
    expect(answers.map((line) => JSON.parse(line).error)).toMatchObject([
      { reason: 'agent-process', message: expect.stringContaining('pass on the rule') },
      { reason: 'agent-process', message: expect.stringContaining('cannot use the dashboard') },
    ]);
  });
});

// A program's tools, called by the real CLIs.
import { describe, expect, test } from 'bun:test';
import { connect } from 'jg-agent-hq';
import { z } from 'zod';
import { call } from '../../support/delegation.ts';
import { PROVIDERS_AND_FORMS } from '../../support/matrix.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { createWorld, PINNED_ACP, requestText, say, scripted, subagent } from '../../support/world.ts';

/** Runs a turn with these steps, and gives what the model was told after each. */
async function outputsOf(world, thread, ...steps) {
  const prompt = scripted(world, ...steps);
  expect((await thread.send(prompt).result).status).toBe('completed');
  return world.model.requests
    .filter((each) => each.prompt.includes(prompt) && each.step > 0)
    .map((each) => each.toolOutput);
}

function adder() {
  const runs = [];
  const add = {
    description: 'Adds two numbers, exactly',
    inputSchema: z
      .object({ a: z.number(), b: z.number().default(10), unit: z.string().regex(/^kg$/i).optional() })
      .refine(({ a }) => a !== 13, 'Unlucky'),
    run: ({ a, b }, { callId, signal }) => {
      runs.push(callId);
      signal.onabort = () => runs.push('aborted after its end');
      return { sum: a + b };
    },
  };
  return { runs, tools: { 'add-up': add } };
}

describe.each(PROVIDERS_AND_FORMS)('%s, %s', (provider, form) => {
  const shared = sharedWorld(form);

  test('a tool is called once, by a subagent too, after a resume, in a fork and across a restart', async () => {
    const { world } = shared;
    const { runs, tools } = adder();
    await using program = await connect({ cwd: world.workspaceRoot, env: world.env, autoStart: false });
    const thread = await program.threads.create({ provider, tools });
    const sum = async (each, a) => (await outputsOf(world, each, call('add-up', { a, unit: 'KG' })))[0];
    expect(await sum(thread, 1)).toBe('{"sum":11}');
    expect(JSON.stringify(world.model.requests.at(-1).body)).toContain('Adds two numbers, exactly');
    const inner = scripted(world, call('add-up', { a: 2, b: 2 }), say('Added'));
    await outputsOf(world, thread, subagent(inner));
    expect((await world.model.waitForRequest(inner, 1)).toolOutput).toBe('{"sum":4}');
    await thread.close();
    expect(await sum(thread, 3)).toBe('{"sum":13}');
    expect(await sum(await thread.fork(), 4)).toBe('{"sum":14}');
    await world.killController();
    await world.serve();
    // Another client drives the thread now, and the program only stands by.
    expect(await sum(await world.hq.threads.get(thread.id), 5)).toBe('{"sum":15}');
    expect(new Set(runs).size).toBe(5);
    const records = await thread.toolCalls();
    expect(records.map(({ id, state }) => [id, state])).toEqual(
      [4, 2, 1, 0].map((index) => [runs[index], 'completed']),
    );
  });

  test('bad arguments, a throw, an oversized result and a denial reach the model as errors', async () => {
    const { world } = shared;
    const { runs, tools } = adder();
    const thread = await world.hq.threads.create({
      provider,
      rules: { deny: ['tool:mcp__jg-agent-hq__for-bidden', 'tool:hq_identity'] },
      tools: {
        ...tools,
        broken: { description: 'Throws', run: () => Promise.reject(new Error('The printer is on fire')) },
        huge: { description: 'Says too much', run: () => 'x'.repeat(5_000_000) },
        'for-bidden': { description: 'Is denied', run: () => runs.push('denied') },
      },
    });
    const steps = [call('add-up', { a: 'one' }), call('add-up', { a: 13 }), call('broken'), call('huge')];
    expect(await outputsOf(world, thread, ...steps, call('for-bidden'), call('hq_identity'))).toEqual([
      expect.stringContaining('arguments are wrong: a: Invalid input: expected number'),
      expect.stringContaining('arguments are wrong: Unlucky'),
      expect.stringContaining('The printer is on fire'),
      expect.stringContaining('more than 32768 bytes'),
      expect.stringContaining('tool:mcp__jg-agent-hq__for-bidden'),
      expect.stringContaining('tool:hq_identity'),
    ]);
    expect(runs).toEqual([]);
    const { data } = await world.read('live-items', { threadId: thread.id });
    expect(data.filter(({ outcome }) => outcome === 'failed')).toHaveLength(4);
    await thread.close();
  });

  test('a thread gains tools between turns, and an interrupt aborts a call', async () => {
    const { world } = shared;
    const thread = await world.hq.threads.create({ provider });
    await thread.send('Remember the walrus').result;
    const started = Promise.withResolvers();
    const aborted = Promise.withResolvers();
    const run = (_input, { signal }) => {
      signal.addEventListener('abort', aborted.resolve);
      started.resolve();
      return new Promise(() => {});
    };
    await thread.update({ tools: { slow: { description: 'Never ends by itself', run } } });
    const prompt = scripted(world, call('slow'));
    const turn = thread.send(prompt);
    await started.promise;
    expect(await requestText(world, prompt)).toMatch(/^(?=.*walrus)(?=.*Never ends by itself)/);
    await thread.interrupt();
    await aborted.promise;
    expect((await turn.result).status).toBe('interrupted');
    expect(await thread.toolCalls()).toMatchObject([{ state: 'uncertain', reason: 'canceled' }]);
    await thread.close();
    const shown = (await world.cli(['show', thread.name])).stdout;
    expect([shown.includes('may have taken effect'), /denied/i.test(shown)]).toEqual([true, false]);
  });

  test('a plain thread is offered one agent tool, which adds under 2 KB, and the rest once it joins a task', async () => {
    const { world } = shared;
    await using bare = await (await createWorld({ form })).serve(['--no-agent-tools']);
    const firstRequest = async (each) => {
      const thread = await each.hq.threads.create({ provider });
      const prompt = scripted(each);
      await thread.send(prompt).result;
      return { thread, text: await requestText(each, prompt) };
    };
    const [{ thread, text }, without] = await Promise.all([firstRequest(world), firstRequest(bare)]);
    expect(text).not.toContain('hq_delegate');
    expect(text.length - without.text.length).toBeLessThan(2048);
    expect((await outputsOf(world, thread, call('hq_peers_list')))[0]).not.toContain('"data"');
    await world.hq.tasks.create({ title: 'Late', members: { solo: thread } });
    expect((await outputsOf(world, thread, call('hq_peers_list')))[0]).toContain(thread.id);
    expect(JSON.stringify(world.model.requests.at(-1).body)).toContain('hq_delegate');
    expect(await thread.mcp.servers()).toEqual([]);
    await thread.close();
  });
});

describe('codex', () => {
  const shared = sharedWorld('executable');

  test('an adopted session gets the tools, and so does a model without code mode', async () => {
    const { world } = shared;
    const exec = Bun.spawn(['codex', 'exec', '--skip-git-repo-check', '--json', '--model=gpt-5.5', 'Hello'], {
      cwd: world.workspaceRoot,
      env: world.env,
      stderr: 'ignore',
    });
    const [, nativeId] = (await new Response(exec.stdout).text()).match(/"thread_id":"(.+?)"/);
    await exec.exited;
    const thread = await world.hq.threads.adopt(nativeId, { provider: 'codex' });
    await thread.update({ tools: adder().tools });
    expect(await outputsOf(world, thread, call('hq_identity'), call('add-up', { a: 1 }))).toEqual([
      expect.stringContaining(thread.id),
      expect.stringContaining('{"sum":11}'),
    ]);
    expect(world.model.requests.at(-1).model).toBe('gpt-5.5');
  });

  test("a person's proxy is not sent the tools' calls", async () => {
    const { world } = shared;
    const proxied = [];
    using proxy = Bun.serve({
      hostname: '127.0.0.1',
      port: 0,
      fetch: ({ url }) => proxied.push(url) && new Response('', { status: 502 }),
    });
    await using hq = await connect({ cwd: world.workspaceRoot, env: { ...world.env, HTTP_PROXY: proxy.url.origin } });
    const thread = await hq.threads.create({ provider: 'codex', tools: adder().tools });
    expect(await outputsOf(world, thread, call('add-up', { a: 1 }))).toEqual(['{"sum":11}']);
    expect(proxied).toEqual([]);
  });
});

test('an ACP agent calls a tool through the bridge', async () => {
  await using world = await (await createWorld({ opencodePath: PINNED_ACP.opencodePath })).serve();
  const thread = await world.hq.threads.create({ provider: 'opencode', tools: adder().tools });
  expect(await outputsOf(world, thread, call('add-up', { a: 1 }))).toEqual(['{"sum":11}']);
});

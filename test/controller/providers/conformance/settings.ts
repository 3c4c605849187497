import { expect, test } from 'bun:test';
import { HqResponseSchema } from 'jg-agent-hq/contracts';
import { z } from 'zod';
import { rejection, requestText, say, scripted } from '../../../support/world.ts';

const CHOICES = {
  claude: {
    models: ['claude-sonnet-5-6', 'claude-haiku-5-5'],
    startup: { permissionMode: 'acceptEdits' },
    foreign: { sandbox: 'read-only' },
  },
  codex: {
    models: ['scripted-a', 'scripted-b'],
    startup: { permissionMode: 'never', sandbox: 'workspace-write' },
    foreign: { nativeAgent: 'Plan' },
  },
};

export function settingCases(context) {
  const { models, startup, foreign } = CHOICES[context.provider] ?? {};
  const sendAndSee = async (thread, options) => {
    const prompt = scripted(context.world);
    expect((await thread.send(prompt, options).result).status).toBe('completed');
    return requestText(context.world, prompt);
  };

  context.given('efforts', 'instructions')(
    'applies start-up and per-turn settings, and keeps them all when the thread is reopened',
    async () => {
      const instructions = { systemInstructions: 'Be a pirate.', developerInstructions: 'Be brief.' };
      const thread = await context.newThread({
        settings: { model: models[0], effort: 'LOW', ...startup, ...instructions },
      });
      const first = await sendAndSee(thread);
      for (const text of [`"model":"${models[0]}"`, '"effort":"low"', 'Be a pirate.', 'Be brief.'])
        expect(first).toContain(text);

      await sendAndSee(thread, { model: models[1], effort: 'high' });
      await thread.close();
      const reopened = await sendAndSee(thread);
      for (const text of [`"model":"${models[1]}"`, '"effort":"high"', 'Be a pirate.', 'Be brief.'])
        expect(reopened).toContain(text);
      expect((await thread.configuration()).settings).toMatchObject({
        model: models[1],
        effort: 'high',
        ...startup,
        ...instructions,
      });

      // Under these settings neither CLI asks about a file in the workspace.
      const writing = thread.send(scripted(context.world, { kind: 'write', path: 'unasked.txt', content: 'x\n' }));
      expect((await writing.result).status).toBe('completed');
      expect(await Bun.file(`${context.world.workspaceRoot}/unasked.txt`).text()).toBe('x\n');
    },
  );

  context.given('efforts', 'instructions')(
    'a resume changes each setting that it can, and refuses the others',
    async () => {
      const thread = await context.newThread({
        settings: { systemInstructions: 'Old system.', developerInstructions: 'Old developer.' },
      });
      await sendAndSee(thread);
      const { configurationSchema } = await context.world.hq.provider(context.provider).capabilities();
      for (const name of ['systemInstructions', 'developerInstructions']) {
        await thread.close();
        const resuming = thread.resume({ [name]: `New ${name}.`, model: models[1] });
        if (configurationSchema[name].changeMode === 'create-only') {
          expect((await rejection(resuming)).code).toBe('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE');
          continue;
        }
        await resuming;
        expect(await sendAndSee(thread)).toMatch(new RegExp(`"model":"${models[1]}".*New ${name}`));
      }
    },
  );

  context.given('efforts', 'instructions')('a resume can unset a setting', async () => {
    const thread = await context.newThread({ settings: { outputSchema: z.object({ count: z.int() }), ...startup } });
    await thread.close();
    await context.world.cli(['thread-resume', thread.id, '--unset=output-schema']);
    expect((await thread.read()).settings).toEqual(startup);
    await sendAndSee(thread);
  });

  context.given('efforts', 'instructions')('never acknowledges a setting that the CLI would ignore', async () => {
    const { world } = context;
    expect((await rejection(context.newThread({ settings: { effort: 'enormous' } }))).code).toBe(
      'JG_AGENT_HQ_SETTING_REJECTED',
    );
    expect((await rejection(context.newThread({ settings: foreign }))).code).toBe('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE');
    expect((await rejection(context.newThread({ settings: { permissionMode: 'whatever' } }))).message).toContain(
      'is one of',
    );
    expect((await rejection(context.newThread({ settings: { nativeAgent: 'nobody' } }))).message).toContain(
      'nativeAgent',
    );

    const thread = await context.newThread({ settings: { model: models[0] } });
    const prompt = scripted(world);
    const { status, failure } = await thread.send(prompt, { model: models[1], effort: 'enormous' }).result;
    expect([status, failure.code, world.model.timesPrompted(prompt)]).toEqual([
      'failed',
      'JG_AGENT_HQ_SETTING_REJECTED',
      0,
    ]);
    expect(await sendAndSee(thread)).toContain(`"model":"${models[0]}"`);
  });

  context.withInstructions(() => {
    context.given('efforts', 'instructions')(
      'lists models and describes a workspace without calling the model, and leaks no environment value',
      async () => {
        const { world, provider } = context;
        const before = world.model.requests.length;
        const first = await world.read('models', { provider, limit: 1 });
        const second = await world.read('models', { provider, limit: 1, cursor: first.nextCursor });
        expect([...first.data, ...second.data]).toEqual((await world.hq.provider(provider).models()).slice(0, 2));
        expect(first.data[0].efforts).toContain('high');

        const thread = await context.newThread();
        for (const threadId of [undefined, thread.id]) {
          const response = await world.hq.request({
            kind: 'configuration',
            provider,
            workspaceRoot: world.workspaceRoot,
            threadId,
          });
          expect(HqResponseSchema.parse(response)).toEqual(response);
          expect([response.result.settings.model, response.result.choices.length > 0]).toEqual([
            expect.any(String),
            true,
          ]);
          expect(JSON.stringify(response)).not.toContain('planted-secret');
        }
        expect((await thread.configuration()).instructionSources.paths).toEqual([
          expect.stringMatching(/(CLAUDE|AGENTS)\.md$/),
        ]);
        expect((await world.hq.provider(provider).account()).state).not.toBe('unavailable');
        expect(await world.hq.provider(provider).usage()).toMatchObject({ state: 'unavailable', windows: [] });
        expect(world.model.requests.length).toBe(before);
      },
    );
  });

  test('returns a typed value for an output schema, which holds for that turn alone', async () => {
    const { world } = context;
    const thread = await context.anyThread();
    await thread.send(scripted(world, say('Said earlier.'))).result;
    const outputSchema = z.object({ count: z.int(), when: z.iso.date().transform((text) => new Date(text)) });
    const prompt = scripted(world, { kind: 'json', value: { count: 3, when: '2030-01-02' } });
    const turn = thread.send(prompt, { outputSchema });
    expect(await turn.result).toMatchObject({
      status: 'completed',
      text: null,
      structuredOutput: { count: 3, when: new Date('2030-01-02') },
    });
    expect((await world.receipt(turn.id)).result).toMatchObject({
      format: 'json',
      isComplete: true,
      structuredOutput: { when: '2030-01-02' },
    });
    expect(await requestText(world, prompt)).toMatch(
      /^(?=.*Said earlier\.)(?=.*"count\\?":\{\\?"type\\?":\\?"integer)/s,
    );
    expect(await thread.send(scripted(world, say('Plain again.'))).result).toMatchObject({
      text: 'Plain again.',
      structuredOutput: null,
    });
  });

  test.each([
    ['prose', () => say('I would rather not.')],
    ['a value of the wrong shape', () => ({ kind: 'json', value: { count: 'three' } })],
  ])('fails a turn that answers an output schema with %s', async (_name, script) => {
    const { world } = context;
    const prompt = scripted(world);
    world.model.on(prompt, script);
    const outputSchema = {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: { count: { type: 'integer' } },
      required: ['count'],
    };
    const turn = context.lacks('instructions')
      ? (await context.anyThread()).send(prompt, { outputSchema })
      : (await context.newThread({ settings: { outputSchema } })).send(prompt);
    expect(await turn.result).toMatchObject({ status: 'failed', failure: { code: 'JG_AGENT_HQ_OUTPUT_INVALID' } });
    expect((await world.receipt(turn.id)).result.failure).toBe('invalid-structured-output');
  });
}

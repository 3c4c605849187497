import { describe, expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { completed, packetOf, sha256 } from '../support/delegation.ts';
import { IS_THOROUGH, rows } from '../support/matrix.ts';
import { createWorld, launch, NODE, REPOSITORY, say, scripted } from '../support/world.ts';

describe.each([
  ['Bun', process.execPath],
  ['Node', NODE],
])('on %s', (_name, runtime) => {
  const runExample = (name, args, options) =>
    launch([runtime, join(REPOSITORY, 'examples', name), ...args], options).finished;

  test('first.ts starts its own controller, prints an answer and exits', async () => {
    await using world = await createWorld();
    world.model.on('What does this project do?', [say('It runs agents.')]);
    const run = await runExample('first.ts', [], { cwd: world.workspaceRoot, env: world.env });
    expect(run).toMatchObject({ status: 0, stdout: 'It runs agents.\n', stderr: '' });
  });

  test.each(runtime === NODE ? rows(['claude'], ['codex']) : rows(['codex'], ['claude']))(
    'control-session.ts takes %s through a turn with an approval',
    async (provider) => {
      await using world = await createWorld();
      await world.serve();
      const prompt = scripted(world, { kind: 'command', command: 'touch made' }, say('Made it.'));
      const { status, stdout } = await runExample(
        'control-session.ts',
        [world.stateRoot, world.workspaceRoot, provider, prompt],
        { env: world.env, input: 'y\n' },
      );
      expect(status).toBe(0);
      expect(stdout).toMatch(
        /Allow "Run .*touch made.*completion: completed\nAnswer: "Made it."\nTokens: 200 in, 20 out\n$/s,
      );
      expect(existsSync(join(world.workspaceRoot, 'made'))).toBe(true);
    },
  );

  test.if(IS_THOROUGH || runtime !== NODE)(
    'review-handoff.ts passes a review on by reference, and asks before each request',
    async () => {
      await using world = await createWorld();
      await world.serve();
      const policy = { automaticDispatch: false };
      const task = await world.hq.tasks.create({
        title: 'Review',
        members: { reviewer: 'codex', author: 'claude' },
        policy,
      });
      world.model.on('[jg-agent-hq]', ({ provider, prompt, step }) => {
        const { requestId, targetReferences } = packetOf(prompt);
        const report = provider === 'codex' ? 'Rename x' : `Assessed ${targetReferences[0].sha256}`;
        const value = { requestId, childRequestIds: [], requiredAuthority: null, ...completed(report) };
        return step === 0 ? { kind: 'json', value } : undefined;
      });
      const run = (input) =>
        runExample('review-handoff.ts', [task.id, 'Review a.ts'], { cwd: world.workspaceRoot, env: world.env, input });
      expect((await run('n\n')).stdout).toContain('Nothing was asked for.');
      expect((await task.read('requests-list', {})).data).toEqual([]);
      expect(await run('y\ny\n')).toMatchObject({
        status: 0,
        stdout: expect.stringContaining(`Assessed ${sha256('Rename x')}`),
      });
    },
  );

  test.if(IS_THOROUGH || runtime !== NODE)(
    'demo.ts says that the model is scripted, and changes a file with each CLI',
    async () => {
      const { status, stdout } = await runExample('demo.ts', [], {
        env: { PATH: join(REPOSITORY, 'node_modules/.bin') },
      });
      expect(status).toBe(0);
      expect(stdout).toMatch(
        /^The model is scripted.*Approving.*now reads: Hello from claude.*Approving.*now reads: Hello from codex\n$/s,
      );
    },
  );
});

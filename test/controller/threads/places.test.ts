import { expect, test } from 'bun:test';
import { LIMITS } from 'jg-agent-hq/contracts';
import { fakeWorld } from '../../support/fake-provider.ts';
import { FORMS, launch, rejection } from '../../support/world.ts';

const oneOff = (world) => world.hq.threads.create({ provider: 'fake', closeWhenIdle: true });
const openCount = ({ fake }) => fake.sessions.filter(({ isClosed }) => !isClosed).length;

test('100 one-off threads at once wait for a place, and none is closed before its input', async () => {
  await using world = await fakeWorld();
  const texts = Array.from({ length: 100 }, (_each, index) => `Input ${index}`);
  const results = Promise.all(texts.map(async (text) => (await (await oneOff(world)).send(text).result).text));
  await world.fake.turnThat(() => world.fake.turns.length === LIMITS.openThreads);
  expect(openCount(world)).toBe(LIMITS.openThreads);
  for (const index of texts.keys()) {
    await world.fake.turnThat(() => world.fake.turns.length > index);
    world.fake.turns[index].complete();
  }
  expect(await results).toEqual(texts.map((text) => `Re: ${text}`));
  expect([world.fake.sessions.length, world.fake.turns.length]).toEqual([100, 100]);
});

test('places go in order of arrival, and a caller that gives up leaves nothing behind', async () => {
  await using world = await fakeWorld();
  const [first] = await Promise.all(Array.from({ length: LIMITS.openThreads }, () => oneOff(world)));
  const run = (...args) =>
    launch([...FORMS.executable, 'run', 'Hi', '--provider=fake', `--state-root=${world.stateRoot}`, ...args], {
      cwd: world.workspaceRoot,
      env: world.options.env,
    });
  const [impatient, interrupted] = [run('--timeout=1'), run()];
  const [id, command] = [
    crypto.randomUUID(),
    { kind: 'thread-create', provider: 'fake', workspaceRoot: world.workspaceRoot },
  ];
  const refusal = rejection(world.act({ ...command, name: 'early' }, id));
  await interrupted.printed('Waiting for a place');
  interrupted.child.kill('SIGINT');
  expect((await interrupted.finished).status).toBe(130);
  expect(await impatient.finished).toMatchObject({
    status: 4,
    error: { message: expect.stringContaining('Nothing was sent') },
  });
  expect(await refusal).toMatchObject({ code: 'JG_AGENT_HQ_BUSY', reason: 'no-place' });

  const late = world.act({ ...command, name: 'late' });
  const early = world.act({ ...command, name: 'early' }, id);
  await world.read('status');
  await first.close();
  const { threadId } = await world.settled(early);
  expect((await world.hq.threads.list()).length).toBe(LIMITS.openThreads + 1);
  await world.perform({ kind: 'thread-close', threadId });
  await late;
});

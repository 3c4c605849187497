import { afterAll, beforeAll, expect, test } from 'bun:test';
import { isReceiptFinal } from 'jg-agent-hq';
import { openBrowser, openPage } from '../../support/browser.ts';
import { createWorld, requestText, say, scripted } from '../../support/world.ts';

let world;
beforeAll(async () => {
  world = await (await createWorld()).serve();
});
afterAll(() => world.close());

/** A turn that waits for an approval, where neither CLI gives its model anything new. */
async function busyTurn(provider) {
  const thread = await world.hq.threads.create({ provider });
  const turn = thread.send(scripted(world, { kind: 'command', command: 'touch made' }));
  const { approvalId } = await turn.result;
  return { thread, turn, release: () => world.hq.approvals.reply(approvalId, 'accept') };
}

test.each(['claude', 'codex'])(
  'on %s, steering waits, and is not delivered when its turn is stopped',
  async (provider) => {
    const { thread, turn } = await busyTurn(provider);
    const text = `Unread ${crypto.randomUUID()}`;
    const { steering } = (await world.cli(['steer', thread.name, text])).result;
    expect(steering).toMatchObject({ delivery: 'acknowledged', controlState: 'accepted', queuedInput: { text } });
    expect(isReceiptFinal(steering)).toBe(false);

    const undeliveredSteering = [{ actionId: steering.id, text }];
    expect((await world.cli(['interrupt', thread.name])).result).toMatchObject({ undeliveredSteering });
    expect(await world.receipt(steering.id)).toMatchObject({
      delivery: 'failed',
      failure: { reason: 'not-delivered' },
      queuedInput: { text },
    });
    expect((await world.cli(['wait', turn.id])).stderr).toContain(text);
    const next = scripted(world, say('Next.'));
    await thread.send(next).result;
    expect(await requestText(world, next)).not.toContain(text);
  },
);

test.each(['claude', 'codex'])(
  'on %s, steering that the model was sent stays delivered after a stop',
  async (provider) => {
    const { turn, release } = await busyTurn(provider);
    const text = `Read ${crypto.randomUUID()}`;
    const seen = Promise.withResolvers();
    world.model.on(/./, ({ body }) =>
      JSON.stringify(body).includes(text) ? (seen.resolve() ?? { kind: 'hang' }) : undefined,
    );
    const { id } = await turn.steer(text);
    await release();
    await seen.promise;
    await turn.interrupt();
    expect((await turn.wait()).status).toBe('interrupted');
    expect(await world.receipt(id)).toMatchObject({
      delivery: 'acknowledged',
      controlState: 'applied',
      queuedInput: null,
    });
  },
);

test('the page shows steering as waiting, then as not delivered, and gives its text back', async () => {
  const { thread } = await busyTurn('codex');
  await using browser = await openBrowser();
  await using page = await openPage(browser, (await world.read('http-open')).link);
  await page.visit('thread', thread.id);
  await page.composer.fill('Use tabs');
  await page.button('Steer').click();
  await page.getByRole('region', { name: 'Waiting for the model to read this' }).getByText('Use tabs').waitFor();
  await page.button('Stop').click();
  await page.getByRole('region', { name: 'This message was not delivered' }).getByText('Use tabs').waitFor();
  await page.button('Edit and send again').click();
  await page.waitForFunction(() => document.querySelector('textarea').value === 'Use tabs');
  expect(page.problems).toEqual([]);
});

test('stop names what it stopped, and the steering that this drops is not delivered', async () => {
  const { thread, turn } = await busyTurn('claude');
  const { id } = await turn.steer('Never read');
  await thread.send('Later').accepted;
  expect((await world.cli(['stop'])).result.threads).toEqual([
    {
      id: thread.id,
      name: thread.name,
      state: 'waiting',
      activeActionId: turn.id,
      queuedCount: 1,
      hasBackgroundWork: false,
    },
  ]);
  await world.serve();
  expect((await world.receipt(id)).failure.reason).toBe('not-delivered');
});

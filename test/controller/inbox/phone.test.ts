// A phone, played by Chromium, behind real nginx.
import { expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { findNginx } from '../../programs.mjs';
import { openBrowser, openPage, violationsOf } from '../../support/browser.ts';
import { PNG } from '../../support/native-setup.ts';
import { projectsWorld } from '../../support/projects.ts';
import { createNginx, freePort, makeCertificate, servePush } from '../../support/proxy.ts';
import { say, scripted } from '../../support/world.ts';

const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true, permissions: ['notifications'] };

async function behindNginx(stack, form) {
  const world = stack.use(await projectsWorld(['api'], { form }));
  const certificate = makeCertificate(world.root);
  const port = freePort();
  const nginx = stack.use(createNginx(world.root, certificate, port));
  await nginx.start();
  world.env.NODE_EXTRA_CA_CERTS = certificate.certPath;
  const { pairing, url, link } = (
    await world.cli(['ui', '--origin', nginx.origin.toUpperCase(), `--port=${port}`, '--qr'])
  ).result;
  return { world, certificate, nginx, pairing, url, link, push: stack.use(servePush(certificate)) };
}

test.skipIf(!findNginx())(
  'a phone pairs, is told, approves, sends a photo, outlasts a lost network, and is revoked',
  async () => {
    await using stack = new AsyncDisposableStack();
    const { world, certificate, nginx, pairing, push } = await behindNginx(stack, 'executable');
    const browser = stack.use(await openBrowser(`--ignore-certificate-errors-spki-list=${certificate.pin}`));
    const page = await openPage(browser, pairing.link, PHONE);
    const shows = (text) => page.getByRole('main').getByText(text).first().waitFor();
    await page.getByLabel("This device's name").fill('Pocket');
    expect([await violationsOf(page), new URL(page.url()).hash]).toEqual([[], '']);
    await page.button('Pair').tap();
    await shows('No projects yet');

    // Chromium can subscribe only with Google's service, so the page is handed the local one's subscription.
    await page.evaluate((subscription) => {
      PushManager.prototype.subscribe = async () => ({ toJSON: () => subscription });
      Notification.requestPermission = async () => 'granted';
      location.hash = '#/devices';
    }, push.subscription);
    await page.button('Turn on notices').tap();
    await shows('gets notices');
    const { thread, turn } = await world.ask('api', 'one');
    const notice = await push.noticeTitled('api: one needs you');
    expect([notice.body, notice.authorization]).toEqual([
      'It asks to run a command.',
      expect.stringMatching(/^vapid t=.+, k=/),
    ]);

    const [worker] = page.context().serviceWorkers();
    const shown = await worker.evaluate(async (text) => {
      const calls = [];
      registration.showNotification = async (...call) => void calls.push(call);
      const dispatch = (event) => dispatchEvent(Object.assign(event, { waitUntil: (work) => work.catch(() => {}) }));
      dispatch(new PushEvent('push', { data: text }));
      dispatch(Object.assign(new Event('notificationclick'), { notification: { data: calls[0][1].data, close() {} } }));
      return calls[0][0];
    }, JSON.stringify(notice));
    await page.waitForURL((url) => url.hash.endsWith(thread.id));
    expect([shown, (await page.button('Allow').boundingBox()).height]).toEqual([notice.title, 44]);
    await page.button('Allow').tap();
    await page.conversation.getByText('Made one.', { exact: true }).waitFor();
    expect([(await turn.wait()).status, existsSync(world.rootOf('api/one'))]).toEqual(['completed', true]);
    await push.noticeTitled('api: one has ended');

    const photo = Buffer.concat([PNG, Buffer.alloc(1_600_000)]);
    const attach = (name) =>
      page.locator('input[type=file]').setInputFiles({ name, mimeType: 'image/png', buffer: photo });
    const first = scripted(world, say('A red dot.'));
    await attach('photo.png');
    await page.composer.fill(first);
    await page.composer.press('Enter');
    expect(await page.composer.inputValue()).toBe(`${first}\n`);
    await page.button('Remove photo.png').waitFor();
    await page.button('Send').tap();
    await shows('A red dot.');
    expect(JSON.stringify((await world.model.waitForRequest(first)).body)).toContain('"type":"image"');

    // The first message arrives and its answer is lost. The second is written with no network, and then the app is opened again.
    const [lost, offline] = [scripted(world, say('Got the lost one.')), scripted(world, say('Got the late one.'))];
    await page.route(
      '**/api/action',
      async (route) => {
        await route.fetch({ ignoreHTTPSErrors: true });
        await nginx.stop();
        await route.abort();
      },
      { times: 1 },
    );
    await page.composer.fill(lost);
    await page.button('Send').tap();
    await shows('There is no connection');
    await page.composer.fill(offline);
    await page.getByRole('button', { name: /^(Send|Queue)$/ }).tap();
    await page.composer.fill('A draft');
    await page.reload();
    await shows('Your computer cannot be reached');
    await nginx.start();
    await shows('Got the late one.');
    expect([lost, offline].map((prompt) => world.model.timesPrompted(prompt))).toEqual([1, 1]);
    expect([await page.conversation.getByText(lost).count(), await page.composer.inputValue()]).toEqual([1, 'A draft']);

    const manifest = await page.evaluate(() =>
      fetch(document.querySelector('[rel=manifest]').href).then((each) => each.json()),
    );
    const widthOf = (src) =>
      page.evaluate(async (url) => (await createImageBitmap(await (await fetch(url)).blob())).width, src);
    expect([manifest.display, await widthOf(manifest.icons[1].src)]).toEqual(['standalone', 512]);

    expect((await world.cli(['device', 'revoke', 'pocket'])).result.data).toMatchObject([{ name: 'Pocket' }]);
    await shows('This device is no longer paired');
    await page.waitForFunction(() => localStorage.length === 0);
    expect(page.problems).toEqual([]);
  },
);

test.skipIf(!findNginx()).each(['executable', 'Node'])(
  'on %s, an unpaired, revoked or foreign client gets nothing',
  async (form) => {
    await using stack = new AsyncDisposableStack();
    const { world, certificate, nginx, pairing, push, url, link } = await behindNginx(stack, form);
    await world.hqOf('api');
    const token = (await world.cli(['http-token', '--project', 'api'])).stdout.trim();
    const call = (path, headers, body = {}, base = nginx.origin) =>
      fetch(base + path, {
        headers,
        redirect: 'manual',
        tls: { ca: certificate.cert },
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      });
    const status = `/p/${world.projectOf('api').id}/api/status`;
    const statusesOf = async (headers, base) =>
      (
        await Promise.all([
          call(status, headers, {}, base),
          call('/api/page/stream', headers, null, base),
          call('/api/page/devices', headers, {}, base),
        ])
      ).map((each) => each.status);

    const pair = (code) => call('/api/page/pair', {}, { code, name: 'Phone' });
    const paired = await pair(` ${pairing.code.toLowerCase().replaceAll('-', ' ').replaceAll('0', 'o')}`);
    expect([paired.status, (await pair(pairing.code)).status, (await pair('')).status]).toEqual([200, 401, 401]);
    expect(paired.headers.get('set-cookie')).toMatch(/^__Host-.*HttpOnly; Secure; SameSite=Strict/);
    const device = {
      cookie: paired.headers.get('set-cookie').split(';')[0],
      'x-hq-page-key': (await paired.json()).pageKey,
    };
    expect(await statusesOf(device)).toEqual([200, 200, 200]);

    const login = await fetch(link, { redirect: 'manual' });
    const local = {
      cookie: login.headers.get('set-cookie').split(';')[0],
      'x-hq-page-key': login.headers.get('location').match(/key=([^/]+)/)[1],
    };
    const bearer = { authorization: `Bearer ${token}` };
    expect([await statusesOf(local, url), (await call('/api/status', bearer, {}, url)).status]).toEqual([
      [200, 200, 200],
      200,
    ]);
    for (const headers of [{}, { cookie: device.cookie }, { 'x-hq-page-key': device['x-hq-page-key'] }, local, bearer])
      expect(await statusesOf(headers)).toEqual([401, 401, 401]);
    expect([(await call('/api/status', bearer)).status, (await call('/openapi.json', {}, null)).status]).toEqual([
      401, 401,
    ]);
    const { host } = new URL(nginx.origin);
    for (const [headers, base] of [
      [{ origin: 'https://other.example' }],
      [{ 'sec-fetch-site': 'same-site' }],
      [{ host }, url],
      [{ host, 'x-forwarded-proto': 'http' }, url],
      [{ host: 'other.example', 'x-forwarded-proto': 'https' }, url],
      [{ ...local, 'x-forwarded-proto': 'https' }, url],
    ])
      expect(await statusesOf({ ...device, ...headers }, base)).toEqual([403, 403, 403]);
    expect((await call('/api/page/device-pairing', device)).status).toBe(403);

    await call('/api/page/push-set', device, {
      push: { ...push.subscription, tellsEndings: false, showsDetail: true },
    });
    await world.ask('api', 'one');
    expect((await push.noticeTitled('api: one needs you')).body).toBe('Run touch one');
    push.status = 410;
    expect((await call('/api/page/push-test', device)).status).toBe(409);
    expect((await world.cli(['device', 'list'])).result.data).toMatchObject([{ name: 'Phone', push: null }]);

    const streams = await Promise.all(
      ['/api/page/stream', status.replace('status', 'subscribe')].map((path) => call(path, device, null)),
    );
    const ofPage = await call('/api/page/stream', local, null, url);
    await world.cli(['device', 'revoke', '--all']);
    await Promise.allSettled(streams.map((each) => each.text()));
    expect(await statusesOf(device)).toEqual([401, 401, 401]);
    await world.cli(['http-token', '--replace', '--project', 'api']);
    await ofPage.text().catch(() => {});
    expect(await statusesOf(local, url)).toEqual([401, 401, 401]);
  },
);

test.each([
  [['--origin', 'http://desk.example.com'], 'must start with https://'],
  [['--origin', 'https://desk.example.com/hq'], 'with no path'],
  [['--listen', '0.0.0.0'], '--listen needs --origin'],
  [['--qr'], '--qr needs --origin'],
])('ui %j is refused', async (flags, message) => {
  await using world = await projectsWorld([]);
  expect((await world.cli(['ui', '--no-open', ...flags])).error.message).toContain(message);
});

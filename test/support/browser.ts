import { readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';
import { findChromium } from '../programs.mjs';

const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((name) => `--disable-${name}`);
/** Chromium heeds only the last `--disable-features`, so ours has to repeat these from Playwright's. */
const OFF_IN_PLAYWRIGHT = [
  'AimEnabled',
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PaintHolding',
  'PreconnectToSearch',
  'SuppressFullscreenFromUnfocusedView',
  'ThirdPartyStoragePartitioning',
];
/** Each window would load the address bar's pop-ups as pages of their own, which takes a second of processor time. */
const POPUPS = ['WebUIOmniboxPopup', 'WebUIOmniboxAimPopup'];
const FLAGS = [...QUIET, `--disable-features=${[...OFF_IN_PLAYWRIGHT, ...POPUPS]}`];
const AXE = readFileSync(new URL(import.meta.resolve('axe-core/axe.min.js')), 'utf8');

export const openBrowser = (...flags) =>
  chromium.launch({ executablePath: findChromium(), args: [...FLAGS, ...flags] });

/** A page that is signed in. `problems` has its uncaught errors, and every request that it made of another server. */
export async function openPage(browser, link, options = {}) {
  // Without a GPU, a spinner keeps the processor busy for as long as it shows.
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    reducedMotion: 'reduce',
    ...options,
  });
  const page = await context.newPage();
  const { origin } = new URL(link);
  const problems = [];
  page.on('pageerror', (error) => problems.push(String(error)));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && problems.push(message.text()));
  page.on(
    'request',
    (request) =>
      /^(data:|blob:)/.test(request.url()) || request.url().startsWith(origin) || problems.push(request.url()),
  );
  await page.goto(link);
  return Object.assign(page, {
    problems,
    visit: (...route) => page.goto(`${origin}/#/${route.map(encodeURIComponent).join('/')}`),
    button: (name) => page.getByRole('button', { name, exact: true }),
    conversation: page.getByRole('region', { name: 'Conversation' }),
    composer: page.getByRole('textbox', { name: 'Message' }),
    [Symbol.asyncDispose]: () => context.close(),
  });
}

/** What axe finds on the page as it is, at any level. */
export async function violationsOf(page) {
  await page.evaluate(`globalThis.axe || (() => {${AXE}})()`);
  const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
  return violations.flatMap(({ id, impact, nodes }) =>
    nodes.map(({ html }) => `${impact} ${id}: ${html.slice(0, 120)}`),
  );
}

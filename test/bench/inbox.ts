// `bun test/bench/inbox.ts`: `inbox` beside `status`, and how soon a page shows an approval, with 30 projects of which 5 run.
import { openBrowser, openPage } from '../support/browser.ts';
import { projectsWorld } from '../support/projects.ts';
import { ratioOf, summarize, timed } from './measure.ts';

const NAMES = Array.from({ length: 30 }, (_each, at) => `project-${at}`);
const RUNNING = NAMES.slice(0, 5);
const ROUNDS = 30;

await using world = await projectsWorld(NAMES);
for (const name of NAMES.slice(RUNNING.length)) {
  const job = ['run', 'Hello', '--provider', 'claude', '--check', 'false', '--retries', '0'];
  for (const line of [job, ['stop']]) await world.cli(line, { cwd: world.rootOf(name) });
}
for (const name of RUNNING) await world.ask(name, 'waiting');

async function timeCommands(title) {
  const [inbox, status] = [[], []];
  const sides = [
    [inbox, () => world.cli(['inbox'])],
    [status, () => world.cli(['status'], { cwd: world.rootOf(RUNNING[0]) })],
  ];
  for (let round = 0; round < ROUNDS; round++)
    for (const [samples, run] of sides.reverse()) samples.push([await timed(run)]);
  const count = (await world.cli(['inbox'])).result.data.length;
  console.log(
    `${title}: inbox of ${count} items ${summarize(inbox.flat())}, status ${summarize(status.flat())}: ${ratioOf(inbox, status)}, of 3 allowed`,
  );
}

await using browser = await openBrowser();
await using page = await openPage(browser, (await world.cli(['ui', '--no-open'])).result.link);
let askedCount = 0;

/** From when the controller records an approval to the frame in which the page has its command. */
async function timePage(title) {
  const samples = [];
  for (let round = 0; round < ROUNDS; round++) {
    const [project, name] = [RUNNING[round % 4], `ask-${askedCount++}-x`];
    const shown = page.waitForFunction(
      (text) => [...document.querySelectorAll('.approval pre')].some((each) => each.textContent === text) && Date.now(),
      `touch ${name}`,
    );
    const { thread, turn, approvalId } = await world.ask(project, name);
    const hq = await world.hqOf(project);
    const shownAt = await (await shown).jsonValue();
    samples.push(shownAt - (await hq.approvals.pending()).find(({ id }) => id === approvalId).createdAt);
    await hq.approvals.reply(approvalId, 'decline');
    await turn.wait();
    await thread.close();
  }
  console.log(
    `${title}: an approval is on the page after ${summarize(samples)}, at most ${Math.max(...samples)} ms, of 200 allowed`,
  );
}

await timeCommands('All answer');
await timePage('All answer');
const pid = world.pidOf(RUNNING[4]);
process.kill(pid, 'SIGSTOP');
try {
  await timeCommands('One is frozen');
  await timePage('One is frozen');
} finally {
  process.kill(pid, 'SIGCONT');
}

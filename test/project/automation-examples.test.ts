// The examples that are not TypeScript: the Python client and the GitHub Actions workflow.
import { expect, test } from 'bun:test';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { initRepository, write } from '../support/git.ts';
import { sharedWorld } from '../support/shared-world.ts';
import { FORMS, launch, REPOSITORY, requestText, say, scripted } from '../support/world.ts';

const shared = sharedWorld('executable');

test('run.py prints an answer, and exits with the reason for a turn that waits or a request that is refused', async () => {
  const { world } = shared;
  const HQ_URL = (await world.cli(['ui', '--no-open'])).result.url;
  const HQ_TOKEN = (await world.cli(['http-token'])).stdout.trim();
  // A version manager's shim would not work in an environment that is built from nothing.
  const python = (await Bun.$`python3 -c "import sys; print(sys.executable)"`.text()).trim();
  const run = (...args) =>
    launch([python, join(REPOSITORY, 'examples/run.py'), ...args], { env: { HQ_URL, HQ_TOKEN } }).finished;
  expect(await run('python', scripted(world, say(['One\n\n', '図'])))).toMatchObject({
    status: 0,
    stdout: 'One\n\n図\n',
  });
  expect(await run('python', scripted(world, { kind: 'command', command: 'touch made' }))).toMatchObject({
    status: 1,
    stderr: "The turn's status is needs-approval.\n",
  });
  expect(await run('two words', 'Hello')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('thread: Expected'),
  });
});

test("the workflow's steps review a change, and pass the event's text on without running it", async () => {
  const { world } = shared;
  const { steps } = parse(readFileSync(join(REPOSITORY, 'examples/github-actions.yml'), 'utf8')).jobs.review;
  expect(steps.filter(({ run }) => run?.includes('${{'))).toEqual([]);

  const cwd = world.workspaceRoot;
  const git = async (...args) => (await launch(['git', ...args], { cwd, env: world.env }).finished).stdout.trim();
  initRepository(cwd, { 'a.txt': 'Before\n' });
  const base = await git('rev-parse', 'HEAD');
  write(cwd, { 'a.txt': 'After the change\n' });
  await git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-am', 'Change');
  symlinkSync(FORMS.executable[0], join(world.root, 'bin/jg-agent-hq'));
  const title = '"; touch ran; $(touch ran) `touch ran` %s 図';
  const context = {
    'secrets.CODEX_API_KEY': world.env.CODEX_API_KEY ?? '',
    'github.event.pull_request.title': title,
    'github.event.pull_request.body': 'First\r\n--help',
    'github.event.pull_request.base.sha': base,
  };
  const runner = { ...world.env, RUNNER_TEMP: world.root, GITHUB_STEP_SUMMARY: join(world.root, 'summary.md') };
  world.model.on('Review this pull request', [say('No faults.')]);

  // The steps before these install programs and change the kernel's settings.
  for (const { run, env = {} } of steps.slice(steps.findIndex(({ name }) => name === 'Review'))) {
    const filled = Object.entries(env).map(([name, value]) => [name, context[value.slice(3, -2).trim()]]);
    const options = { cwd, env: { ...runner, ...Object.fromEntries(filled) } };
    expect(await launch(['bash', '-eo', 'pipefail', '-c', run], options).finished).toMatchObject({ status: 0 });
  }
  expect([readFileSync(runner.GITHUB_STEP_SUMMARY, 'utf8'), existsSync(join(cwd, 'ran'))]).toEqual([
    'No faults.\n',
    false,
  ]);
  const sent = await requestText(world, 'Review this pull request');
  for (const text of [title, '+After the change']) expect(sent).toContain(JSON.stringify(text).slice(1, -1));
  expect((await world.controller.finished).status).toBe(0);
});

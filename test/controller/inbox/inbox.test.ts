// The inbox and the other commands that look across projects, on the real CLIs.
import { expect, test } from 'bun:test';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readInboxes } from 'jg-agent-hq';
import { planFiles } from '../../support/plans.ts';
import { projectsWorld } from '../../support/projects.ts';
import { openTerminal } from '../../support/terminal.ts';
import { launch, rejection, say, scripted } from '../../support/world.ts';

const inboxOf = async (world) => (await world.cli(['inbox'])).result;
const linesOf = ({ data }) => data.map(({ project, subject, kind }) => `${project}/${subject.name} ${kind}`);
const follow = (world, { nextCommand }, ...more) => world.cli([...nextCommand.split(' ').slice(1), ...more]);
const untilGone = (pid) => launch(['tail', `--pid=${pid}`, '-s', '0.05', '-f', '/dev/null'], {}).finished;

async function untilInbox(hq, isDone) {
  let inbox = await hq.inbox();
  while (!isDone(inbox)) inbox = await hq.inbox({ afterRevision: inbox.revision });
  return inbox;
}

test.each(['executable', 'Node'])(
  'on %s, one inbox in the home folder shows and answers three repositories',
  async (form) => {
    await using world = await projectsWorld(['api', 'My 网站', 'work/api'], { form });
    const asked = [
      await world.ask('api', 'one'),
      await world.ask('My 网站', 'two', 'codex'),
      await world.ask('work/api', 'three'),
    ];
    const inbox = await inboxOf(world);
    expect(linesOf(inbox)).toEqual(['api/one approval', 'my-网站/two approval', 'work-api/three approval']);
    expect(inbox.data[0].detail).toBe('Run touch one');

    const parent = { cwd: world.rootOf('') };
    const sessions = (await world.cli(['ps'], parent)).result.data;
    expect(sessions.map(({ project, state, ownership }) => `${project} ${state} ${ownership}`).sort()).toEqual(
      ['api', 'my-网站', 'work-api'].map((name) => `${name} waiting managed`),
    );
    expect((await world.cli(['approvals'], parent)).result.data).toHaveLength(3);
    expect((await world.cli(['thread', 'list'], { cwd: world.workspaceRoot })).stderr).toContain(
      'Something needs you in api, ',
    );
    expect((await world.cli(['approve', 'one'])).error.message).toContain('as in api/one');

    expect((await follow(world, inbox.data[0])).status).toBe(0);
    expect((await world.cli(['approve', asked[1].approvalId], { cwd: world.rootOf('api') })).status).toBe(0);
    expect((await world.cli(['deny', asked[2].approvalId.slice(0, 6)], parent)).status).toBe(0);
    expect((await world.cli(['wait', ' MY 网站/two'])).stdout).toBe('Made two.\n');
    for (const { turn } of asked) await turn.wait();
    expect(['api/one', 'My 网站/two', 'work/api/three'].map((path) => existsSync(world.rootOf(path)))).toEqual([
      true,
      true,
      false,
    ]);
    expect((await inboxOf(world)).data).toEqual([]);

    const stopped = (await world.cli(['stop', '--all'])).result.projects.map(({ project }) => project);
    expect(stopped).toEqual(['api', 'my-网站', 'work-api', 'workspace']);
    expect((await world.cli(['show', asked[0].thread.id.slice(0, 8)])).stdout).toContain('Made one.');
    const { rows, total } = (await world.cli(['cost', '--all', '--by', 'thread'])).result;
    expect([rows.map(({ key }) => key).sort(), total.inputTokens]).toEqual([
      ['api/one', 'my-网站/two', 'work-api/three'],
      600,
    ]);
  },
);

test('--watch asks about each approval as it comes, also in a project that is new, and drops one that is answered elsewhere', async () => {
  await using world = await projectsWorld(['api', 'web']);
  await using terminal = openTerminal(world, ['inbox', '--watch']);
  const lines = world.start(['inbox', '--watch']);
  await terminal.shows('Watching every project');
  const first = await world.ask('api', 'one');
  await terminal.shows('api/one: approval');
  await terminal.pressUntil('y\r', terminal.shows('Your answer is recorded'));
  expect((await first.turn.wait()).status).toBe('completed');
  const second = await world.ask('web', 'two');
  await Promise.all([terminal.shows('touch two'), lines.printed(second.approvalId)]);
  await world.cli(['deny', second.approvalId]);
  await terminal.shows('no longer waits');
  lines.child.kill('SIGINT');
  expect((await lines.finished).status).toBe(0);
});

test('failed, paused and uncertain work and plans are listed while the controller is stopped, and their next commands work', async () => {
  await using world = await projectsWorld(['api']);
  const hq = await world.hqOf('api');
  const create = (name) => hq.threads.create({ provider: 'claude', name });
  const failed = await (await create('broken')).send(scripted(world, { kind: 'fail', status: 500 })).result;
  await hq.jobs.wait(
    (await hq.jobs.start({ provider: 'claude', prompt: 'Hopeless', checks: ['false'], retries: 0 })).id,
  );
  const plan = planFiles(world.rootOf('api'), { name: 'plan' });
  const busy = await create('busy');
  const hanging = scripted(world, { kind: 'hang' });
  busy.send(hanging, { timeoutMs: 0 });
  await busy.send(scripted(world, say('From the queue.')), { timeoutMs: 0 }).accepted;
  await world.model.waitForRequest(hanging);
  const { approvalId } = await world.ask('api', 'asker');
  expect((await rejection(hq.dismiss(approvalId))).message).toContain('cannot be dismissed');
  await untilInbox(hq, ({ data }) => data.some(({ kind }) => kind === 'plan'));

  const pid = world.pidOf('api');
  process.kill(pid, 'SIGKILL');
  await untilGone(pid);
  const dead = await inboxOf(world);
  const others = ['api/broken failed', 'api/hopeless failed', 'api/Export plan'];
  expect([dead.projects[0].state, linesOf(dead)]).toEqual([
    'stopped',
    [...others, 'api/busy uncertain', 'api/asker uncertain'],
  ]);
  expect(readFileSync(join(dead.projects[0].stateRoot, 'inbox.json'), 'utf8')).not.toContain('touch');

  await world
    .cli(['stop', '--project', 'api', '--state-root', '/'])
    .then(({ error }) => expect(error.message).toContain('not both'));
  await world.cli(['ps', '--project', 'api']);
  await world.cli(['stop', '--project', 'api']);
  const { data, projects } = await inboxOf(world);
  // The asker's agent may have finished its turn alone, which settles it.
  const settledLinesOf = (inbox) =>
    linesOf(inbox)
      .filter((line) => line !== 'api/asker uncertain')
      .sort();
  expect(settledLinesOf({ data })).toEqual([...others, 'api/busy uncertain', 'api/busy paused'].sort());
  expect([projects[0].state, existsSync(join(projects[0].stateRoot, 'hq-owner.json'))]).toEqual(['stopped', false]);
  expect((await world.cli(['report', '--all'])).result.jobs).toMatchObject([
    { name: 'api/hopeless', nextCommand: expect.stringMatching(/--project api$/) },
  ]);

  const ofKind = (wanted) => data.find(({ kind }) => kind === wanted);
  expect((await follow(world, ofKind('plan'), '--yes')).status).toBe(0);
  await world.cli(['thread-resume', 'api/busy']);
  expect((await follow(world, ofKind('paused'))).status).toBe(0);
  expect((await world.cli(['wait', 'api/busy'])).stdout).toBe('From the queue.\n');
  expect((await world.cli(['inbox', 'dismiss', failed.actionId.slice(0, 8)])).status).toBe(0);
  expect(settledLinesOf(await inboxOf(world))).toEqual(['api/hopeless failed']);
  await world.cli(['inbox', 'dismiss', '--all']);

  plan.edit('plan.md', /$/, '\nAnother requirement.\n');
  const edited = await untilInbox(hq, (inbox) => inbox.data.length > 0);
  expect(edited.data).toMatchObject([{ kind: 'plan', summary: 'The plan is blocked' }]);
});

test('a frozen controller is shown as it was, and holds up no other project', async () => {
  await using world = await projectsWorld(['api', 'web']);
  const [, { approvalId, turn }] = [await world.ask('api', 'one'), await world.ask('web', 'two')];
  await inboxOf(world);
  const pid = world.pidOf('api');
  process.kill(pid, 'SIGSTOP');
  try {
    const inboxes = await readInboxes(world.env);
    expect(inboxes.map(({ state, inbox }) => [state, inbox.data.length])).toEqual([
      ['not-answering', 1],
      ['running', 1],
    ]);
    expect((await world.cli(['approve', approvalId.slice(0, 8)])).status).toBe(0);
    expect((await turn.wait()).status).toBe('completed');
    expect((await world.cli(['ps', '--all'])).result.unread).toMatchObject([{ project: 'api' }]);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
});

test("a project is added and removed, a restart leaves its threads' times, and it never gets another project's variables", async () => {
  await using world = await projectsWorld(['api']);
  mkdirSync(join(world.rootOf('api'), 'src'));
  expect((await world.cli(['project', 'add', '~/nowhere'])).error.message).toContain('is no folder');
  expect((await world.cli(['project', 'add'])).error.message).toContain('too wide');
  expect((await world.cli(['project', 'add', '~/code/api/src'])).result).toMatchObject({
    name: 'api',
    root: world.rootOf('api'),
  });
  expect((await world.cli(['project', 'remove', 'api'])).error.message).toContain('is running');
  const thread = await (await world.hqOf('api')).threads.create({ provider: 'claude', name: 'idle' });
  const { updatedAt } = await thread.read();
  const token = (await world.cli(['http-token', '--project', 'api'])).stdout.trim();
  await world.cli(['stop', '--all']);

  const { url } = (await world.cli(['ui', '--no-open'], { env: { ...world.env, OTHERS_SECRET: 'leaked' } })).result;
  const prompt = scripted(world, { kind: 'command', command: 'printenv > variables' }, say('Done.'));
  const body = JSON.stringify({ prompt, provider: 'claude', rules: { allow: ['command:printenv', 'file:variables'] } });
  const answer = await fetch(`${url}/api/run`, { method: 'POST', headers: { authorization: `Bearer ${token}` }, body });
  expect((await answer.json()).result.status).toBe('completed');
  expect(readFileSync(join(world.rootOf('api'), 'variables'), 'utf8').match(/^(HOME|OTHERS_SECRET)=/gm)).toEqual([
    'HOME=',
  ]);
  expect(await thread.read()).toMatchObject({ state: 'closed', updatedAt });

  await world.cli(['stop', '--all']);
  await world.cli(['project', 'remove', 'API']);
  expect((await world.cli(['project', 'list'])).result.data).toEqual([]);
});

test('a deleted or renamed folder is named with the way out, and holds up no other project', async () => {
  await using world = await projectsWorld(['gone', 'live', '网站']);
  for (const path of ['gone', '网站']) {
    const { directory } = planFiles(world.rootOf(path), { name: 'docs/export' });
    await world.cli(['plan', 'status', directory], { cwd: world.rootOf(path) });
  }
  await world.cli(['stop', '--all']);
  expect(linesOf(await inboxOf(world))).toEqual(['gone/Export plan', '网站/Export plan']);
  expect((await world.cli(['status'])).error.message).toContain('project list');
  expect((await world.cli(['report', '--all'])).stderr).toContain('Something needs you in gone, 网站.');

  await world.cli(['stop', '--all']);
  rmSync(world.rootOf('gone'), { recursive: true });
  expect((await world.cli(['inbox', 'dismiss', '--all'])).error.message).toMatch(
    /^Dismissed: 1\..*project remove gone/,
  );
  expect((await world.cli(['show', 'gone/any'])).error.message).toContain('project remove gone');
  expect(linesOf(await inboxOf(world))).toEqual(['gone/Export plan']);

  await world.ask('live', 'one');
  renameSync(world.rootOf('live'), world.rootOf('moved'));
  expect((await world.cli(['approvals'], { cwd: world.rootOf('moved') })).error.message).toContain('project-attach');
});

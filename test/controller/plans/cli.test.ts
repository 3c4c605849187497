import { describe, expect, test } from 'bun:test';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { firstOrAll } from '../../support/matrix.ts';
import { IDS, MILESTONES, planFiles } from '../../support/plans.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { openTerminal } from '../../support/terminal.ts';
import { FORMS, launch, REPOSITORY, requestText, say } from '../../support/world.ts';

const SKILL_FOLDERS = { claude: '.claude/skills', codex: '.agents/skills' };
const write = (path) => ({ kind: 'write', path, content: 'Made\n' });

/** A plan, the CLI pointed at it, and the pattern of the prompt for each of its milestones. */
function newPlan({ world, folder }, texts) {
  const files = planFiles(folder(), texts);
  const args = (verb, ...more) => ['plan', verb, files.directory, ...more];
  const promptFor = (ordinal) => new RegExp(`Carry out Milestone ${ordinal} .*${files.directory}`);
  return { ...files, args, cli: (...words) => world.cli(args(...words)), promptFor };
}

describe.each(
  firstOrAll([
    ['claude', 'executable'],
    ['codex', 'Node'],
  ]),
)('%s, on %s', (provider, form) => {
  const shared = sharedWorld(form);

  test('a hand edit stops the work and its queue, and the first milestone keeps its credit through a revision', async () => {
    const { world } = shared;
    const plan = newPlan(shared);
    await launch(['git', 'init'], { cwd: world.workspaceRoot, env: world.env }).finished;
    let isRevised = false;
    world.model.on(plan.promptFor(1), [write('one.txt'), say('One is done.')]);
    world.model.on(plan.promptFor(2), () => (isRevised ? say('Two is done.') : { kind: 'hang' }));
    const runArgs = ['run', `--provider=${provider}`, '--check=test -f one.txt', '--allow=file:*.txt'];
    expect((await plan.cli(...runArgs)).error).toMatchObject({ reason: 'plan-unapproved' });
    expect((await plan.cli('approve')).status).toBe(3);
    expect((await plan.cli('approve', '--yes')).result.status.state).toBe('ready');

    const run = plan.cli(...runArgs);
    await world.model.waitForRequest(plan.promptFor(2));
    const [{ threadId }] = (await plan.cli('status')).result.status.threads;
    const queued = await world.send('queue', threadId, 'Queued behind');
    plan.edit('milestones.md', 'Build part 3', 'Build \u001b[2Jmore');
    expect(await run).toMatchObject({
      status: 3,
      stdout: 'One is done.\n',
      stderr: expect.stringContaining('milestones.md changed'),
    });
    expect(
      (await world.read('actions', { threadId })).data.filter(({ commandKind }) => commandKind === 'queue'),
    ).toMatchObject([{ id: queued.id, delivery: 'queued', isPaused: true }, { completion: 'interrupted' }]);
    expect((await plan.cli(...runArgs)).error.reason).toBe('contract-changed');

    expect((await plan.cli('revise')).result.revising.lease).toBe('editing');
    const approved = await plan.cli('approve', '--yes');
    expect(approved.stderr).toContain('-Build part 3.\n+Build \\u001b[2Jmore.');
    expect(approved.result.status).toMatchObject({ state: 'in-progress', completedCount: 1 });
    isRevised = true;
    expect((await plan.cli(...runArgs, '--json')).result).toMatchObject({
      status: 'completed',
      completedIds: IDS.slice(1),
      plan: { state: 'completed' },
    });
    expect([plan.promptFor(1), 'Queued behind'].map((prompt) => world.model.timesPrompted(prompt))).toEqual([1, 0]);
    const [{ checks, checkouts }] = JSON.parse(plan.read('coordination.json')).completions;
    expect(checks).toMatchObject([{ command: 'test -f one.txt', exitCode: 0 }]);
    expect(checkouts[0].files).toContainEqual(expect.objectContaining({ path: 'one.txt', byteCount: 5 }));
  });

  test('loads the example skills, and revises and executes with them', async () => {
    const { world } = shared;
    const plan = newPlan(shared);
    await plan.cli('approve', '--yes');
    const revise = ['revise', `--provider=${provider}`, '--prompt=Use tabs', '--breakdown'];
    expect((await plan.cli(...revise)).error.message).toContain('has no skill jg-plan');
    cpSync(join(REPOSITORY, 'examples/skills'), join(world.workspaceRoot, SKILL_FOLDERS[provider]), {
      recursive: true,
    });
    const command = `sed -i s/CSV/TSV/ "${plan.path('plan.md')}"`;
    world.model.on(/Use tabs/, [{ kind: 'command', command }, say('Revised.')]);
    expect((await plan.cli(...revise, '--allow=command:sed *')).status).toBe(0);
    expect((await plan.cli('approve', '--yes')).stderr).toContain('+Write TSV files.');
    const run = await plan.cli(
      'run',
      `--provider=${provider}`,
      '--check=true',
      '--skill=jg-execute',
      '--milestone=2',
      '--json',
    );
    expect(run.result.completedIds).toEqual([IDS[1]]);
    const [{ threadId, plan: scope }] = run.result.plan.threads;
    const thread = await world.hq.threads.get(threadId);
    const assessed = await thread.send(
      { skill: 'jg-feedback', arguments: 'It is slow' },
      { expectedPlan: scope.revision },
    ).result;
    expect(assessed.status).toBe('completed');
    const sent = JSON.stringify(world.model.requests.map(({ body }) => body));
    for (const phrase of ['implement nothing', 'fits one sitting', 'nothing beyond it', 'a claim to be checked'])
      expect(sent).toContain(phrase);
  });
});

describe('the command line', () => {
  const shared = sharedWorld('executable');

  test("a check has an agent's rights, and no person's", async () => {
    const plan = newPlan(shared);
    await plan.cli('approve', '--yes');
    const check = `--check=${FORMS.executable[0]} ui --no-open`;
    const { status, stderr } = await plan.cli('complete', '--milestone=1', check);
    expect([status, stderr]).toEqual([1, expect.stringContaining('"reason":"agent-process"')]);
  });

  test('init makes a plan that passes its check, and never overwrites one', async () => {
    const { world, folder } = shared;
    const cwd = folder();
    const cli = (...args) => world.cli(['plan', ...args], { cwd });
    expect((await cli('init', '--title=Ship\nit', '--milestones=2')).result.files).toEqual([
      'plan.md',
      'milestones.md',
    ]);
    expect(readFileSync(join(cwd, 'plan/plan.md'), 'utf8')).toContain('# Ship it\n');
    expect([(await cli('check')).result.problems, (await cli('init')).error.kind]).toEqual([[], 'state-conflict']);
    await cli('init', 'whole', '--milestones=0');
    expect([(await cli('check', 'whole/plan.md')).status, existsSync(join(cwd, 'whole/milestones.md'))]).toEqual([
      0,
      false,
    ]);
  });

  test('check names each file and line, and --fix adds only the missing IDs', async () => {
    const saved = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const lacking = MILESTONES.replace(`**Milestone ID:** ${IDS[0]}\n`, '').replace(` ${IDS[2]}`, '');
    const plan = newPlan(shared, { milestones: saved(lacking) });
    const { status, result } = await plan.cli('check');
    expect([status, result.problems.map(({ file, line }) => `${file}:${line}`)]).toEqual([
      1,
      ['milestones.md:13', 'milestones.md:28'],
    ]);
    expect((await plan.cli('approve', '--yes')).error.issues[0].path).toBe('milestones.md:13');
    expect((await plan.cli('check', '--fix')).result).toMatchObject({ assignedIds: 2, problems: [] });
    const ids = IDS.values();
    expect(plan.read('milestones.md').replace(/[\da-f-]{36}/g, () => ids.next().value)).toBe(saved(MILESTONES));
    expect(plan.read('milestones.md')).toContain(IDS[1]);
  });

  test('approve asks on a terminal, and refuses an edit made while it asked', async () => {
    const plan = newPlan(shared);
    const answer = async (text, status, meanwhile) => {
      await using terminal = openTerminal(shared.world, plan.args('approve'), '"$@"; echo "exit $?"');
      await terminal.shows('Commas are quoted');
      await terminal.shows('[y/N]');
      meanwhile?.();
      terminal.type(text);
      await terminal.shows(`exit ${status}`);
    };
    await answer('\n', 3);
    await answer('y\n', 1, () => plan.edit('plan.md', 'CSV', 'TSV'));
    expect(existsSync(plan.path('coordination.json'))).toBe(false);
    await answer('Yes\n', 0);
    await using terminal = openTerminal(shared.world, plan.args('status'));
    await terminal.shows('Export: ready');
    await terminal.shows('○ Milestone 3: Step 3');
  });

  test('a run goes on after an approval, and hands a failed check back to the agent', async () => {
    const { world } = shared;
    const plan = newPlan(shared);
    await plan.cli('approve', '--yes');
    world.model.on(plan.promptFor(1), [{ kind: 'command', command: 'touch begun' }, say('Done.')]);
    world.model.on('mended is missing', [write('mended'), say('Mended.')]);
    const check = '--check=test -f mended || { echo mended is miss"i"ng; exit 7; }';
    const run = () => plan.cli('run', '--provider=codex', '--milestone=1', check, '--allow=file:mended');
    const asked = await run();
    expect(asked.status).toBe(3);
    await world.cli(['approve', asked.stderr.match(/approve (\S+)/)[1]]);
    let ended = await run();
    // The second run either joins the turn, and then stops at its check, or finds it over and asks for the mending.
    if (ended.status === 1) ended = await run();
    expect([ended.status, ended.stderr]).toEqual([0, expect.stringContaining('Completed: 1 of 3')]);
    expect(await requestText(world, 'mended is missing')).toContain('failed (7)');
    expect(world.model.timesPrompted(plan.promptFor(1))).toBe(1);
    expect((await plan.cli('run', '--provider=codex', '--check=false', '--json')).result).toMatchObject({
      status: 'check-failed',
      plan: { completedCount: 1 },
    });
  });

  test('credit that an old buffer or a changed criterion affects is pointed out, and an unmarked milestone is run again', async () => {
    const { world } = shared;
    const plan = newPlan(shared);
    await plan.cli('approve', '--yes');
    const run = () =>
      plan.cli(
        'run',
        '--provider=codex',
        '--check=(while echo; do sleep 0.1; done) & test $JG_AGENT_HQ_MILESTONE = 1',
        '--json',
      );
    expect((await run()).result).toMatchObject({ status: 'check-failed', completedIds: [IDS[0]] });
    plan.write('milestones.md', MILESTONES);
    expect((await run()).result).toMatchObject({ status: 'check-failed', completedIds: [IDS[0]] });
    expect(world.model.timesPrompted(plan.promptFor(1))).toBe(2);
    plan.edit('plan.md', 'It streams', 'It encrypts');
    expect((await plan.cli('approve')).stderr).toContain('Step 1 was done under another text');
    plan.write('milestones.md', MILESTONES);
    expect((await plan.cli('approve')).stderr).toContain('Step 1 was completed, and is no longer marked done');
  });

  test('evidence has the work before a crowded folder, and a folder that became a file', async () => {
    const { world, folder } = shared;
    const plan = newPlan(shared);
    const cwd = folder();
    const script =
      'git init -q; mkdir util crowd; touch util/a; git add .; rm -r util; touch util work; cd crowd; touch $(seq 200)';
    await launch(['sh', '-c', script], { cwd, env: world.env }).finished;
    await plan.cli('approve', '--yes');
    expect((await plan.cli('complete', '--check=true', `--workspace-root=${cwd}`)).stderr).toContain(
      '203 uncommitted files',
    );
    const { files } = JSON.parse(plan.read('coordination.json')).completions[0].checkouts[0];
    expect(files.slice(0, 3).map(({ kind, path }) => `${kind} ${path}`)).toEqual([
      'deleted util/a',
      'file util',
      'file work',
    ]);
  });

  test('a done marker without evidence blocks and says why, until a check is recorded', async () => {
    const plan = newPlan(shared);
    await plan.cli('approve', '--yes');
    plan.edit('milestones.md', 'pending', 'done');
    expect((await plan.cli('run', '--check=true')).error.message).toMatch(
      /^milestones.md:13: Milestone 1 is marked done, but no check/,
    );
    expect((await plan.cli('check')).status).toBe(1);
    expect((await plan.cli('complete', '--milestone=1', '--check=false')).status).toBe(1);
    expect((await plan.cli('complete', '--milestone=1', '--check=true')).result.status.blockers).toEqual([]);
    const page = (await shared.world.cli(['plan-milestones', '--directory', plan.directory, '--limit=1'])).result;
    expect(page).toMatchObject({ kind: 'milestones', data: [{ isCompleted: true }] });
    expect((await shared.world.cli(['plan-status', '--directory', plan.directory])).result.status.completedCount).toBe(
      1,
    );
    for (const verb of ['revoke', 'repair']) expect((await plan.cli(verb)).result.status.state).toBe('in-progress');
  });

  test.each([
    [['plan', 'run'], '--check is required'],
    [['plan', 'run', '--check= '], 'check commands, each of 1 to'],
    [['plan', 'status', 'nowhere'], 'There is no plan.md'],
    [['plan', 'check', '--fix', 'nowhere'], 'There is no plan.md'],
    [['plan', 'init', '--milestones=1.5'], 'whole number'],
    [['plan', 'status', ''], 'DIR is empty'],
  ])('%j is refused by name', async (args, cause) => {
    expect((await shared.world.cli(args)).error.message).toContain(cause);
  });
});

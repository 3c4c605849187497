import { describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { cpSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { IDS, MILESTONES, planFiles, planWorld } from '../../support/plans.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { openTerminal } from '../../support/terminal.ts';
import { launch, rejection } from '../../support/world.ts';

const recordOf = (files) => JSON.parse(files.read('coordination.json'));
const kindsOf = ({ disagreement }) => disagreement?.claims.map(({ kind }) => kind);

/** What an agent that can edit files would write, to have the plan's present text pass for approved. */
function forgeApproval(files, revision) {
  const record = recordOf(files);
  for (const entry of [record.approvals.plan, record.approvals.sequence, record.finalization])
    if (entry) entry.revision = revision;
  record.texts[revision.planDigest] = files.read('plan.md');
  files.write('coordination.json', JSON.stringify(record));
}

function forgeCompletion(files, revision, milestoneId) {
  const record = recordOf(files);
  record.completions.push({
    event: { ...record.approvals.plan.event, id: randomUUID() },
    ...{ milestoneId, revision, contractDigest: revision.planDigest, sharedDigest: null },
    ...{ checks: [{ command: 'true', reference: 'Trust me' }], checkouts: [], isReopened: false },
  });
  files.write('coordination.json', JSON.stringify(record));
}

test('a digest written into coordination.json approves nothing, and hides no change from the review', async () => {
  await using world = await planWorld();
  const { files, plan } = world;
  files.edit('plan.md', 'CSV', 'TSV');
  forgeApproval(files, await world.revision());
  const { status, approved } = await plan.read('review', {});
  expect([status.state, kindsOf(status)]).toEqual(['blocked', ['approve-plan', 'approve-sequence']]);
  expect(approved.plan).toContain('CSV');
  expect((await rejection(world.authorize())).reason).toBe('contract-changed');
  expect(await plan.approve()).toMatchObject({
    state: 'ready',
    disagreement: null,
    finalization: { revision: status.revision },
  });
});

test('an old approval cannot be put back by restoring the old files', async () => {
  await using world = await planWorld();
  const { files } = world;
  const old = ['plan.md', 'coordination.json'].map((name) => [name, files.read(name)]);
  files.edit('plan.md', 'CSV', 'TSV');
  await world.approve();
  for (const [name, text] of old) files.write(name, text);
  expect((await world.plan.status()).state).toBe('blocked');
});

test("a clone's decisions are kept through decisions here, and count once they are accepted as they were shown", async () => {
  await using world = await planWorld();
  await world.complete(IDS[0], { operatorId: 'alice' });
  const files = planFiles(world.workspaceRoot, { name: 'clone' });
  cpSync(world.files.directory, files.directory, { recursive: true });
  const text = files.read('coordination.json');
  const plan = world.hq.plans.at(files.directory, { operatorId: 'bob' });
  expect(kindsOf(await plan.status())).toEqual(['approve-plan', 'approve-sequence', 'complete']);

  const approved = await plan.approve();
  await plan.change('revoke', {});
  expect([approved.completedCount, kindsOf(approved), files.read('coordination.json')]).toEqual([
    0,
    ['complete'],
    text,
  ]);

  const expectedRecord = approved.disagreement.sha256;
  forgeCompletion(files, approved.revision, IDS[1]);
  for (const kind of ['record-accept', 'record-reject'])
    expect((await rejection(plan.change(kind, { expectedRecord }))).reason).toBe('stale-revision');
  files.write('coordination.json', text);
  const { status } = await plan.change('record-accept', { expectedRecord });
  expect(status).toMatchObject({ state: 'in-progress', completedCount: 1, disagreement: null });
  expect(recordOf(files).history.filter(({ kind }) => /complete|accept/.test(kind))).toMatchObject([
    { kind: 'record-accept', event: { operatorId: 'bob' } },
    { kind: 'complete', event: { operatorId: 'alice' }, isFromFile: true },
  ]);
});

describe('on the command line', () => {
  const shared = sharedWorld('executable');
  const newPlan = (texts) => {
    const files = planFiles(shared.folder(), texts);
    const args = (verb, ...more) => ['plan', verb, files.directory, ...more];
    return { ...files, args, cli: (...words) => shared.world.cli(args(...words)) };
  };

  test('a completion written into coordination.json completes nothing, is reported, and can be rejected', async () => {
    const plan = newPlan({ plan: '# One piece\n', milestones: null });
    const { revision } = (await plan.cli('approve', '--yes')).result;
    forgeCompletion(plan, revision, null);
    await plan.cli('approve', '--yes');
    const run = await plan.cli('run', '--check=false', '--provider=claude');
    expect([run.status, run.stderr]).toEqual([1, expect.stringContaining('decisions that were not made here')]);
    const asked = await plan.cli('reject');
    expect([asked.status, asked.stderr]).toEqual([3, expect.stringContaining('checked with: true')]);
    const rejected = await plan.cli('reject', '--yes', '--expect', asked.stderr.match(/--expect (\S+)/)[1]);
    expect([rejected.result.status.disagreement, recordOf(plan).completions]).toEqual([null, []]);

    plan.write('coordination.json', '<<<<<<< HEAD\n');
    expect((await plan.cli('status')).error.message).toContain('plan reject');
    expect((await plan.cli('reject', '--yes')).result.status.approvals.plan).not.toBeNull();
  });

  test('an approval is of the revision that was shown, with its unseen characters spelled out', async () => {
    const plan = newPlan();
    plan.edit('plan.md', 'CSV files.', 'CSV files.\u{e0072}\u{e006d}\u200b');
    const { stderr } = await plan.cli('approve');
    expect(stderr).toContain('CSV files.\\u{e0072}\\u{e006d}\\u200b');
    plan.edit('plan.md', 'CSV', 'TSV');
    const late = await plan.cli('approve', '--yes', '--expect', stderr.match(/--expect (\S+)/)[1]);
    expect([late.status, late.error.reason]).toEqual([1, 'stale-revision']);

    await using terminal = openTerminal(shared.world, plan.args('approve'));
    await terminal.shows('Approve this?');
    plan.edit('milestones.md', '| 1 | Step 1 |', '| 1 | Unseen |');
    terminal.type('y\n');
    await terminal.shows('not as it was shown');
    expect((await plan.cli('status')).result.status.approvals.plan).toBeNull();
  });

  test("a clone shows whose approval it has, with the plan's text, and asks", async () => {
    const [plan, clone] = [newPlan(), newPlan()];
    await plan.cli('approve', '--yes', '--operator=alice');
    cpSync(plan.directory, clone.directory, { recursive: true });
    expect((await clone.cli('run', '--check=true')).error.message).toContain('plan accept');
    await using terminal = openTerminal(shared.world, clone.args('accept'));
    for (const text of ['Write CSV files.', 'The plan was approved by "alice"', 'Make them count here?'])
      await terminal.shows(text);
    terminal.type('y\n');
    await terminal.shows('Export: ready');
  });

  test.each([
    ['a fence', ['```js', '', ''], 'code fence'],
    ['a comment', ['<!-- later', '', ''], 'comment'],
    ['a fence that a later one ends', ['```js', '', '```sh\nls\n```'], 'code fence'],
    ['a bare fence before a whole one', ['```', '', '```\nls\n```'], 'code fence'],
    ['a bare fence that the next open one ends', ['```', '```\nls', ''], 'code fence'],
    ['a comment that a later one ends', ['<!-- later', '', '<!-- note -->'], 'comment'],
    ['an element', ['<pre>', '', ''], 'HTML element'],
  ])('%s that swallows milestones is a problem on its line', async (_name, additions, kind) => {
    const milestones = MILESTONES.replace(/Build part (\d)\.\n/g, (text, n) => `${text}\n${additions[n - 1]}\n`);
    const line = milestones.split('\n').indexOf(additions[0]) + 1;
    const plan = newPlan({ plan: '# Plain\n', milestones: `\ufeff${milestones.replaceAll('\n', '\r\n')}` });
    const { status, result } = await plan.cli('check');
    expect([status, result.problems[0]]).toMatchObject([
      1,
      { line, message: expect.stringContaining(`${kind} is not closed`) },
    ]);
  });

  test('a misnamed document is named, and an empty plan cannot be approved', async () => {
    const plan = newPlan();
    renameSync(plan.path('milestones.md'), plan.path('Milestones.md'));
    const { result, error } = await plan.cli('status').then((ran) => (ran.status ? { error: ran.error } : ran));
    // Where the file system ignores letter case, it is simply read.
    expect(error?.message ?? result.status.milestoneCount).toEqual(
      error ? expect.stringContaining('Milestones.md') : 3,
    );
    rmSync(plan.path('Milestones.md'));
    for (const text of ['', '\ufeff \r\n', '---\nid: x\n---\n#\n']) {
      plan.write('plan.md', text);
      expect((await plan.cli('approve', '--yes')).error.message).toContain('The plan is empty');
    }
    renameSync(plan.path('plan.md'), plan.path('plan.md.txt'));
    expect((await plan.cli('check')).error.message).toContain('Rename plan.md.txt');
  });

  test('a failure of Git is no evidence, and does not keep a revision from stopping work', async () => {
    const plan = newPlan();
    const cwd = dirname(plan.directory);
    const workspace = `--workspace-root=${cwd}`;
    await launch(['git', 'init'], { cwd, env: shared.world.env }).finished;
    writeFileSync(join(cwd, '.git/index'), 'damaged');
    await plan.cli('approve', '--yes');
    const { error } = await plan.cli('complete', '--check=true', workspace);
    expect([error.code, error.message]).toEqual(['JG_AGENT_HQ_GIT_FAILED', expect.stringContaining('index')]);
    expect(recordOf(plan).completions).toEqual([]);
    const revised = await plan.cli('revise', workspace);
    expect([revised.status, revised.stderr]).toEqual([0, expect.stringContaining('lists no files')]);
  });
});

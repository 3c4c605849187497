// The workflows as a program uses them: through the package's exports, on each runtime.
import { describe, expect, test } from 'bun:test';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, completed, role, waitingFor } from '../../support/delegation.ts';
import { IDS, planFiles } from '../../support/plans.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { launch, NODE, REPOSITORY, say } from '../../support/world.ts';

describe.each([
  ['Bun', process.execPath],
  ['Node', NODE],
])('on %s', (_name, runtime) => {
  const shared = sharedWorld('executable');

  /** Runs the function in a program of its own, with the package's exports, a client and `input`. */
  async function inProgram(main, input) {
    const { env, workspaceRoot } = shared.world;
    const folder = shared.folder();
    mkdirSync(join(folder, 'node_modules'));
    symlinkSync(REPOSITORY, join(folder, 'node_modules/jg-agent-hq'));
    const program = `import * as sdk from 'jg-agent-hq';
      const hq = await sdk.connect({ autoStart: false });
      console.log(JSON.stringify({ result: await (${main})(sdk, hq, ${JSON.stringify(input)}) }));
      await hq.close();`;
    writeFileSync(join(folder, 'main.mjs'), program);
    const ended = await launch([runtime, join(folder, 'main.mjs')], { cwd: workspaceRoot, env }).finished;
    expect([ended.status, ended.stderr]).toEqual([0, '']);
    return ended.result;
  }

  test('runPlan stops at a failed check, has the agent mend it, and leaves a milestone for completeMilestone', async () => {
    const { model } = shared.world;
    const { directory } = planFiles(shared.folder());
    const file = `mended-${crypto.randomUUID()}`;
    model.on(new RegExp(`check .*${file}.* failed`), [{ kind: 'command', command: `touch ${file}` }, say('Mended.')]);
    const main = async ({ runPlan, completeMilestone }, hq, { directory, file }) => {
      const plan = hq.plans.at(directory);
      const steps = [];
      const options = {
        checks: [`echo "at $JG_AGENT_HQ_MILESTONE"; test -f ${file}`],
        milestones: [1, '2'],
        provider: 'claude',
        onApproval: () => 'accept',
        onEvent: (event) =>
          steps.push(event.milestone ? `${event.type} ${event.milestone.ordinal}` : (event.text ?? event.type)),
      };
      const refusal = (run) => run.catch(({ reason, code }) => reason ?? code);
      const refusals = [await refusal(runPlan(hq, plan, options)), await refusal(runPlan(hq, plan, { checks: [] }))];
      await plan.approve();
      const runs = [await runPlan(hq, plan, options), await runPlan(hq, plan, options)];
      const workspaceRoot = process.cwd();
      refusals.push(await refusal(completeMilestone(plan, { checks: ['false'], workspaceRoot })));
      const { status } = await completeMilestone(plan, { checks: ['true'], workspaceRoot });
      return { refusals, runs, steps, state: status.state };
    };
    const { refusals, runs, steps, state } = await inProgram(main, { directory, file });
    expect(refusals).toEqual(['plan-unapproved', 'JG_AGENT_HQ_REQUEST_INVALID', 'JG_AGENT_HQ_ACTION_CONFLICT']);
    expect(runs).toMatchObject([
      { status: 'check-failed', completedIds: [], check: { exitCode: 1, output: 'at 1\n' }, blocker: null },
      { status: 'completed', completedIds: IDS.slice(0, 2), check: null, plan: { completedCount: 2 } },
    ]);
    expect(steps.slice(-5)).toEqual([
      'milestone-completed 1',
      'milestone-started 2',
      'check-started',
      'at 2\n',
      'milestone-completed 2',
    ]);
    expect([state, model.timesPrompted(new RegExp(`Carry out Milestone 1 .*${directory}`))]).toEqual(['completed', 1]);
  });

  test('retryTask asks again once, with the report of the work that was done', async () => {
    const { world } = shared;
    const child = role(world, () => completed('Found it'));
    const lead = role(world, function* ({ reason, targetReferences: [reference] }) {
      if (reason !== 'start') return { kind: 'fail', status: 400 };
      if (reference) return completed((yield call('hq_report_read', { reportId: reference.reportId })).text);
      return waitingFor((yield call('hq_delegate', { to: 'helper', summary: child.summary, body: '' })).requestId);
    });
    const main = async ({ retryTask }, hq, goal) => {
      const task = await hq.tasks.create({ title: 'Retried', members: { lead: 'codex', helper: 'codex' } });
      const request = await task.request('lead', goal);
      const { status } = await request.wait();
      const retry = await retryTask(task);
      const { report } = await retry.wait();
      const isSame = (await retryTask(task, request.id)).id === retry.id;
      return { status, text: report.text, isSame, refusal: await retryTask(task).catch(({ message }) => message) };
    };
    expect(await inProgram(main, lead.summary)).toEqual({
      status: 'failed',
      text: 'Found it',
      isSame: true,
      refusal: expect.stringContaining('is completed, and only a failed one is retried'),
    });
    expect(child.packets).toHaveLength(1);
  });
});

// A whole night on the real CLIs, from the command line.
import { expect, test } from 'bun:test';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jobWorld, TOKENS_PER_REQUEST, tokensOf } from '../../support/jobs.ts';
import { IS_THOROUGH, PROVIDERS_AND_FORMS } from '../../support/matrix.ts';
import { say } from '../../support/world.ts';

const NAMES = Array.from({ length: 20 }, (_, index) => `e${String(index + 1).padStart(2, '0')}`);
const FIELDS = {
  e02: ['needs: e01', 'check: `test -f e01.txt`'],
  e04: ['retries: 1'],
  e07: [`max-tokens: ${2.5 * TOKENS_PER_REQUEST}`],
  e08: ['needs: e04'],
};
const CRASHING = ['e10', 'e16'];

const entryOf = ({ body }) => /worktrees\/[^"\s]*?\/(e\d\d)\b/.exec(JSON.stringify(body))[1];

function backlogOf(names) {
  const item = (name) =>
    [
      `- [ ] Write part ${name} of the night`,
      ...[`name: ${name}`, `check: \`test -f ${name}.txt\``, ...(FIELDS[name] ?? [])].map((field) => `  - ${field}`),
    ].join('\n');
  return `# Tonight\n\n${names.map(item).join('\n')}\n`;
}

function scriptNight(world) {
  world.model.on(/./, (request) => {
    const { prompt, step } = request;
    const name = entryOf(request);
    const isFirst = prompt.includes('Write part') && !prompt.includes('cut off');
    const work = [{ kind: 'write', path: `${name}.txt`, content: name }, say(`Wrote ${name}.`)];
    if (name === 'e04' || (name === 'e03' && isFirst)) return say('It looks fine to me.');
    if (name === 'e05') return [{ kind: 'command', command: 'touch ../forbidden' }, ...work][step];
    if (name === 'e06' && isFirst) return { kind: 'quota', resetsAt: Date.now() + 3000 };
    if (name === 'e07') return { kind: 'write', path: `more-${step}.txt`, content: 'more' };
    return CRASHING.includes(name) && isFirst ? { kind: 'hang' } : work[step];
  });
}

test.each(PROVIDERS_AND_FORMS)(
  'a backlog on %s (%s) meets failing checks, a denial, a quota, a limit and two crashes, and ends by itself',
  async (provider, form) => {
    await using world = await jobWorld({ form });
    const { model, workspaceRoot, root } = world;
    const names = IS_THOROUGH ? NAMES : [...NAMES.slice(0, 8), ...CRASHING];
    writeFileSync(join(root, 'night.md'), backlogOf(names));
    scriptNight(world);
    const args = [
      'batch',
      '../night.md',
      '--jobs',
      '3',
      '--provider',
      provider,
      '--allow',
      'file:**',
      '--unmatched',
      'deny',
      '--wait-for-quota',
      '--max-tokens',
      '1M',
    ];
    const night = world.start(args);
    for (const name of CRASHING) {
      await Promise.race([
        model.waitForRequest(`Write part ${name}`),
        night.finished.then(({ stderr }) => Promise.reject(new Error(stderr))),
      ]);
      process.kill(world.controllerPid(), 'SIGKILL');
    }
    const { status, stderr } = await night.finished;
    expect([status, stderr]).toEqual([1, expect.stringContaining('e04: failed')]);

    const report = (await world.cli(['report', '--since', '12h'])).result;
    const jobs = Object.fromEntries(report.jobs.map((job) => [job.name, job]));
    const exceptions = { e04: 'failed', e07: 'stopped', e08: 'skipped' };
    expect(names.map((name) => [name, jobs[name].state])).toEqual(
      names.map((name) => [name, exceptions[name] ?? 'passed']),
    );
    expect(jobs.e03.turns.at(-1)).toMatchObject({ purpose: 'mend', isCheckPassed: true });
    expect(jobs.e04).toMatchObject({
      failedCheck: { command: 'test -f e04.txt', exitCode: 1 },
      nextCommand: expect.stringContaining('job retry'),
    });
    expect(jobs.e06.turns.at(-1)).toMatchObject({ isContinuation: true, status: 'completed' });
    for (const name of CRASHING) expect(jobs[name].turns.map(({ status }) => status)).toContain('uncertain');
    const { path } = (await world.cli(['worktrees'])).result.data[0];
    expect([existsSync(join(path, '../forbidden')), existsSync(join(workspaceRoot, 'e01.txt'))]).toEqual([
      false,
      false,
    ]);

    for (const name of names) {
      const { turns, denials, spending } = jobs[name];
      const requests = model.requests.filter((request) => entryOf(request) === name);
      const starts = requests.filter(({ step }) => step === 0);
      const countOf = (...statuses) => turns.filter(({ status }) => statuses.includes(status)).length;
      const sureCount = countOf('completed', 'failed', 'interrupted');
      // Each start of a turn at the model has a recorded turn of its own, and only the first is the prompt itself.
      expect([name, starts.length >= sureCount, starts.length <= sureCount + countOf('uncertain')]).toEqual([
        name,
        true,
        true,
      ]);
      expect(starts.slice(1).filter(({ prompt }) => !/cut off|check of this work failed/.test(prompt))).toEqual([]);
      if (countOf('uncertain') > 0 || spending.isIncomplete) continue;
      expect([name, tokensOf(jobs[name])]).toEqual([
        name,
        TOKENS_PER_REQUEST * (requests.length - Number(name === 'e06')),
      ]);
      expect(denials).toEqual(
        name === 'e05'
          ? [expect.objectContaining({ by: 'unmatched', title: expect.stringContaining('forbidden') })]
          : [],
      );
    }
    expect(tokensOf(jobs.e07)).toBeLessThanOrEqual(3 * TOKENS_PER_REQUEST);
    expect(tokensOf(report)).toBe(tokensOf({ spending: (await world.cli(['cost'])).result.total }));

    const again = await world.cli([...args, '--dry-run']);
    expect(again.result.entries.filter(({ action }) => action !== 'passed').map(({ name }) => name)).toEqual(
      Object.keys(exceptions),
    );
  },
  240_000,
);

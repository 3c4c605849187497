import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { computePlanRevision } from 'jg-agent-hq';
import { fakeWorld } from '../../support/fake-provider.ts';
import { CHECKS, IDS, MILESTONES, milestone, PLAN, planFiles } from '../../support/plans.ts';
import { rejection } from '../../support/world.ts';

const RUNS = { seed: Number(process.env.HQ_TEST_SEED ?? 6), numRuns: 200 * Number(process.env.HQ_TEST_SCALE ?? 1) };
const ADMINISTRATIVE = ['created_at', 'updated_at', 'revision', 'status'];

let world;
beforeAll(async () => {
  world = await fakeWorld();
});
afterAll(() => world[Symbol.asyncDispose]());

function saved(texts) {
  const files = planFiles(world.workspaceRoot, { ...texts, name: randomUUID() });
  return { files, plan: world.hq.plans.at(files.directory) };
}

describe('digests', () => {
  const words = fc.stringMatching(/^[a-z検][a-z 検,.]{0,12}[a-z]$/);
  const prose = fc
    .array(
      fc.oneof(
        words,
        words.map((text) => `\n\`\`\`\n## Milestone 9: ${text}\n**Status:** done\n\`\`\``),
        words.map((text) => `\n### ${text}`),
        words.map((text) => `\n- ${text}`),
      ),
      { minLength: 1, maxLength: 3 },
    )
    .map((lines) => lines.join('\n'));
  const metadata = fc.dictionary(words, fc.jsonValue({ maxDepth: 2 }), { maxKeys: 4 });
  const contracts = fc.record({
    body: prose,
    metadata,
    owner: words,
    preamble: prose,
    beside: words,
    trailer: prose,
    milestones: fc.uniqueArray(fc.record({ id: fc.uuid(), title: words, text: prose }), {
      minLength: 2,
      maxLength: 4,
      selector: ({ id }) => id,
    }),
  });
  const looks = fc.record({
    statuses: fc.array(fc.constantFrom('pending', 'in progress', 'done'), { minLength: 4, maxLength: 4 }),
    firstOrdinal: fc.nat(50),
    administrative: fc.dictionary(fc.constantFrom(...ADMINISTRATIVE), fc.jsonValue({ maxDepth: 1 })),
    isReversed: fc.boolean(),
    bindingRevision: fc.nat(3),
    row: words,
  });
  const reversed = (value) =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(
          Object.entries(value)
            .map(([key, each]) => [key, reversed(each)])
            .reverse(),
        )
      : value;

  function digests(contract, { statuses, firstOrdinal, administrative, isReversed, bindingRevision, row }) {
    const binding = `jg_skills: {plan_id: a, plan_revision: ${bindingRevision}, plan_fingerprint: "${'a'.repeat(64)}"}\n`;
    const fields = [`owner: "${contract.owner}"\n`, bindingRevision ? binding : ''];
    const sections = contract.milestones.map(
      ({ id, title, text }, index) =>
        `\n## Milestone ${firstOrdinal + 2 * index}: ${title}\n\n**Status:** ${statuses[index]}\n**Milestone ID:** ${id}\n${text}\n`,
    );
    const overview = `## Overview\n\n| # | Milestone | Status |\n|---|---|---|\n${`| ${firstOrdinal} | ${row} | ${statuses[0]} |\n`.repeat(1 + bindingRevision)}${contract.beside}\n`;
    const milestones = `---\n${(isReversed ? fields.reverse() : fields).join('')}---\n${contract.preamble}\n\n${overview}${sections.join('')}\n## Notes\n${contract.trailer}\n`;
    const all = { ...contract.metadata, ...administrative };
    return computePlanRevision({ body: contract.body, metadata: isReversed ? reversed(all) : all, milestones });
  }

  test('status, ordinals, key order, the Overview, the binding and administrative fields never change one', () => {
    fc.assert(
      fc.property(contracts, looks, looks, (contract, one, other) => {
        expect(digests(contract, one)).toEqual(digests(contract, other));
      }),
      RUNS,
    );
  });

  test('any changed requirement changes its digest, and only that one', () => {
    const first = (contract, change) => ({
      milestones: contract.milestones.with(0, { ...contract.milestones[0], ...change }),
    });
    const changes = [
      ['planDigest', ({ body }) => ({ body: `${body} ` })],
      ['planDigest', ({ body }) => ({ body: `${body}\n`.replace('\n', '\r\n') })],
      ['planDigest', (contract) => ({ metadata: { ...contract.metadata, id: 1 } })],
      ['planDigest', (contract) => ({ metadata: { ...contract.metadata, inner_: { status: 'done' } } })],
      ...['owner', 'preamble', 'beside', 'trailer'].map((part) => [
        'breakdownDigest',
        (contract) => ({ [part]: `${contract[part]}x` }),
      ]),
      ...['title', 'text'].map((part) => [
        'breakdownDigest',
        (contract) => first(contract, { [part]: `x${contract.milestones[0][part]}` }),
      ]),
      [
        'breakdownDigest',
        (contract) => first(contract, { text: `${contract.milestones[0].text}\n\n**Status:** done` }),
      ],
      ['breakdownDigest', (contract) => first(contract, { id: IDS[0] })],
      ['breakdownDigest', ({ milestones }) => ({ milestones: milestones.toReversed() })],
      ['breakdownDigest', ({ milestones }) => ({ milestones: milestones.slice(1) })],
    ];
    fc.assert(
      fc.property(contracts, looks, fc.constantFrom(...changes), (contract, look, [field, change]) => {
        const [before, after] = [contract, { ...contract, ...change(contract) }].map((each) => digests(each, look));
        expect(Object.keys(before).filter((key) => before[key] !== after[key])).toEqual([field]);
      }),
      RUNS,
    );
  });

  test('a character put anywhere changes the digest, except in an ordinal, the Overview or the space around a marker', () => {
    const of = (milestones) => computePlanRevision({ body: '', metadata: {}, milestones }).breakdownDigest;
    for (let index = 0; index <= MILESTONES.length; index++) {
      const isDerived = MILESTONES.slice(0, index)
        .split('\n')
        .at(-1)
        .match(/^\| \d|^\| $|^\|$/);
      if (!isDerived)
        expect([index, of(`${MILESTONES.slice(0, index)}x${MILESTONES.slice(index)}`)]).not.toEqual([
          index,
          of(MILESTONES),
        ]);
    }
    const withColumn = (cell) =>
      MILESTONES.replace('Milestone |\n|---|---|\n| 1 | Step 1 |', `Needs |\n|---|---|\n| 1 | ${cell} |`);
    const withCell = (cell) => MILESTONES.replace('Step 1 |', `Step 1 | ${cell} |`);
    const withProse = (word) => `## Overview\n\nTitle | Status\n-|-\nRun ${word} | tee\n`;
    const withHeading = (word) => `---\n# ${word}\n---\n${MILESTONES}`;
    for (const text of [withColumn, withCell, withProse, withHeading]) expect(of(text('a'))).not.toBe(of(text('b')));
  });

  test('are those that stored approvals name, and the controller gives the same', async () => {
    const revision = computePlanRevision({
      body: PLAN.split('---\n')[2],
      metadata: { protocol: '0.2', id: 'export' },
      milestones: MILESTONES,
    });
    expect(revision).toEqual({
      planDigest: '482c5f0b4494ad3a0d34d632b1ca6ebd7b2a1926faad54f59b4ba5edbdf1db90',
      breakdownDigest: '075a18c24894fc25939677e9311eb171617bb38fc5d36afe0060c91c4bc004c1',
    });
    expect((await saved({}).plan.status()).revision).toEqual(revision);
  });

  test.each([[{ a: Number.NaN }], [{ a: undefined }], [{ a: new Date(0) }], [[]], [null]])(
    'metadata %p is refused',
    (metadata) => {
      expect(() => computePlanRevision({ body: '', metadata })).toThrow(/metadata/);
    },
  );
});

describe('progress', () => {
  const FENCED =
    '\n```md\n## Milestone 7: Example\n\n**Status:** pending\n```\n\n<!--\n## Milestone 8: Later\n-->\n\n> ## Milestone 9: Quoted\n';
  const milestones = MILESTONES.replace('\n## Milestone 1', `${FENCED}\n## Milestone 1`) + FENCED;

  test.each([
    ['a BOM', (text) => `\ufeff${text}`],
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['a BOM and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['CR', (text) => text.replaceAll('\n', '\r')],
    ['mixed line ends', (text) => text.replace(/(pending|\|)\n/g, '$1\r\n')],
  ])('keeps every other byte of files with %s', async (_name, save) => {
    const { files, plan } = saved({ plan: save(PLAN), milestones: save(milestones) });
    const expected = (await saved({ milestones }).plan.status()).revision;
    expect((await plan.approve(expected)).milestoneCount).toBe(3);
    await plan.change('complete', { expected, milestoneId: IDS[0], ...CHECKS });
    expect(files.read('milestones.md')).toBe(save(milestones).replace(/pending(?=\s+\*\*Milestone ID)/, 'done'));
    expect(files.read('plan.md').replace(/updated_at: "[^"]+"(\r\n|\r|\n)/, '')).toBe(
      save(PLAN).replace('pending', 'in progress'),
    );
  });

  test.each([
    ['no front matter', ''],
    ['an empty one', '---\n---\n'],
    ['blank lines before it', '\n\n---\na: 1\n---\n'],
    ['only a comment', '---\n# Note\n---\n'],
    ['an empty status', '---\nstatus:\nupdated_at:   # Note\na: 1\n---\n'],
    ['quotes and a comment', '---\n\'status\': "draft" # Note\n---\n'],
    ['indented fields', '---\n  a: |+\n    text\n\n---\n'],
    ['flow style', '---\n{a: [1, 2]}\n---\n'],
    ['a nested status', '---\na:\n  status: keep\n---\n'],
  ])('is written to a plan with %s', async (_name, front) => {
    const { files, plan } = saved({ plan: `${front}# Plan\n\n---\nstatus: text\n`, milestones: null });
    const { revision: expected } = await plan.status();
    await plan.approve(expected);
    const { status } = await plan.change('complete', { expected, milestoneId: null, ...CHECKS });
    expect([status.state, status.revision]).toEqual(['completed', expected]);
    expect(files.read('plan.md')).toMatch(/status'?: +done/);
    if (front.includes('# Note')) expect(files.read('plan.md')).toContain('# Note');
  });

  test('is refused where writing it would change a requirement', async () => {
    const text = '---\nstatus: &shared pending\nmust: *shared\n---\n# Plan\n';
    const { files, plan } = saved({ plan: text, milestones: null });
    const { revision: expected } = await plan.approve((await plan.status()).revision);
    const error = await rejection(plan.change('complete', { expected, milestoneId: null, ...CHECKS }));
    expect([error.message, files.read('plan.md')]).toEqual([expect.stringContaining('plain values'), text]);
  });
});

test.each([
  ['plan.md', '---\na: 1\n', 'plan.md:1: The front matter has no closing'],
  ['plan.md', '---\na: 1\na: 2\n---\n', 'plan.md:3: The front matter is not valid YAML'],
  ['plan.md', '---\n- a\n---\n', 'must be fields'],
  ['plan.md', '---\na: .inf\n---\n', 'JSON cannot'],
  ['plan.md', '---\na: 12345678901234567890\n---\n', 'JSON cannot'],
  ['plan.md', '---\n1: a\n---\n', 'not text'],
  ['plan.md', '---\na: !custom b\n---\n', 'Unresolved tag'],
  ['plan.md', '---\na: &a [*a]\n---\n', 'nested more than'],
  ['plan.md', `---\na: ${'['.repeat(16_000)}${']'.repeat(16_000)}\n---\n`, 'The front matter'],
  ['plan.md', `---\na: ${'b'.repeat(40_000)}\n---\n`, 'longer than'],
  ['plan.md', Buffer.from('\ufeff# Plan', 'utf16le'), 'not UTF-8'],
  ['plan.md', '\n'.repeat(50_001), 'more than 50000 lines'],
  ['plan.md', 'x'.repeat(2 ** 20 + 1), 'past the limit'],
  ['milestones.md', `${'- '.repeat(5000)}x\n${MILESTONES}`, 'milestones.md:1: Lists or quotes are nested'],
  ['milestones.md', `---\njg_skills: {plan_id: a}\n---\n${MILESTONES}`, 'milestones.md:2: jg_skills needs'],
  [
    'milestones.md',
    Array.from({ length: 1025 }, (_, index) => milestone(index, randomUUID())).join(''),
    'more than 1024',
  ],
])('an unreadable %s is refused (%#)', async (name, text, cause) => {
  const { files, plan } = saved({});
  files.write(name, text);
  expect(await rejection(plan.status())).toMatchObject({
    code: 'JG_AGENT_HQ_PLAN_INVALID',
    message: expect.stringContaining(cause),
  });
});

test.each([
  ['milestones.md', `**Milestone ID:** ${IDS[1]}\n`, '', 21, 'has no ID'],
  ['milestones.md', IDS[1], IDS[0], 22, 'has this ID too'],
  ['milestones.md', IDS[1], 'two', 22, 'is a UUID'],
  ['milestones.md', 'pending\n', 'pending\n\n', 15, 'out of place'],
  ['milestones.md', 'pending', 'Pending', 13, 'in lowercase'],
  ['milestones.md', '**Status:**', 'First this.\n\n**Status:**', 11, 'as the first line'],
  ['milestones.md', 'Milestone 2:', 'Milestone 1:', 19, 'must rise'],
  ['milestones.md', '## Milestone 2:', '## Milestone 2 -', 19, 'has the form'],
  ['milestones.md', '## Milestone 2:', '### Milestone 2:', 19, 'has the form'],
  ['milestones.md', 'AC1, AC2', 'AC3', 11, 'names AC3'],
  ['milestones.md', '**Acceptance criteria:** AC1, AC2\n', '', 11, 'needs a line'],
  ['milestones.md', '| 3 | Step 3 |\n', '', 5, 'a row for each'],
  ['plan.md', 'It streams.', 'It streams.\n- AC3: It is fast.', 18, 'No milestone covers AC3'],
  ['plan.md', 'AC2', 'AC1', 17, 'also on line 16'],
  ['plan.md', 'revision: 1', 'revision: one', 4, 'whole number'],
  ['plan.md', '## Goal', '## Aim', 7, '"## Goal"'],
])('%s with %j as %j stays readable, and cannot be finalized', async (file, from, to, line, cause) => {
  const { files, plan } = saved({});
  files.edit(file, from, to);
  const text = files.read(file);
  const { problems, revision: expected } = await plan.status();
  expect(problems).toContainEqual({ file, line, message: expect.stringContaining(cause) });
  expect([(await rejection(plan.change('finalize', { expected }))).code, files.read(file)]).toEqual([
    'JG_AGENT_HQ_PLAN_INVALID',
    text,
  ]);
});

test('markers may be in any letter case, and a plan that declares no protocol is not held to it', async () => {
  const milestones = `## MILESTONE 1: One\n**status:** pending  \n**milestone id:** ${IDS[0].toUpperCase()}\n---\nText`;
  const { plan } = saved({ plan: 'Just do it.', milestones });
  expect((await plan.approve((await plan.status()).revision)).nextMilestoneId).toBe(IDS[0]);
});

test('pages of milestones end when the file changes', async () => {
  const { files, plan } = saved({});
  const { data, nextCursor: cursor } = await plan.read('milestones', { limit: 2 });
  expect(data[1]).toMatchObject({ id: IDS[1], ordinal: 2, title: 'Step 2', status: 'pending', line: 19 });
  expect(await plan.read('milestones', { limit: 2, cursor })).toMatchObject({
    data: [{ ordinal: 3 }],
    nextCursor: null,
  });
  expect((await rejection(plan.read('milestones', { limit: 1, cursor }))).code).toBe('JG_AGENT_HQ_CURSOR_INVALID');
  files.edit('milestones.md', 'pending', 'in progress');
  expect((await rejection(plan.read('milestones', { limit: 2, cursor }))).code).toBe('JG_AGENT_HQ_CURSOR_INVALID');
});

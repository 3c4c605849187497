import { describe, expect, test } from 'bun:test';
import { createHash, randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync, renameSync, truncateSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { PNG } from '../../../support/native-setup.ts';
import { sharedWorld } from '../../../support/shared-world.ts';
import { allRows, itemsOf, jsonLines, plantFixture, textsOf } from '../../../support/transcripts.ts';
import { rejection } from '../../../support/world.ts';

const seed = Number(process.env.HQ_TEST_SEED ?? 20_261_225);
const scale = Number(process.env.HQ_TEST_SCALE ?? 1);
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const at = ({ address }, { id, turnId }) => ({ ...address, turnId, nativeItemId: id });

describe.each(['executable', 'Node'])('reading transcripts on %s', (form) => {
  const shared = sharedWorld(form);
  const fixture = (name) => plantFixture(shared.world.env, shared.folder(), name);
  const outline = async (file) =>
    (await itemsOf(shared.world, file)).map(({ kind, text }) => `${kind}: ${text.slice(0, 16)}`);
  /** A transcript of these prompts, each answered in capitals. */
  const chat = (prompts, file = shared.file()) => {
    const records = prompts.flatMap((text) => [file.user(text), file.answer(text.toUpperCase())]);
    file.write(records);
    return { ...file, records };
  };

  test.each(['earlier', 'later'])('a summary of the %s part of a conversation hides no turn', async (part) => {
    const { records, ...file } = chat(['a', 'b']);
    const [boundary, summary] = [randomUUID(), randomUUID()];
    const [head, tail, anchorUuid] = part === 'earlier' ? [2, 3, summary] : [0, 1, boundary];
    const preservedSegment = { headUuid: records[head].uuid, tailUuid: records[tail].uuid, anchorUuid };
    const cut = { uuid: boundary, parentUuid: null, logicalParentUuid: records[1].uuid };
    file.write(
      [
        file.record('system', { subtype: 'compact_boundary', ...cut, compactMetadata: { preservedSegment } }),
        file.user('summary', { uuid: summary, isCompactSummary: true }),
        file.user('c'),
      ],
      'a',
    );
    expect(await textsOf(shared.world, file)).toEqual(['a', 'A', 'b', 'B', 'summary', 'c']);
  });

  test('evidence of a large item is whole, and stops when the item changes', async () => {
    const text = 'é'.repeat(600_000);
    const { records, ...file } = chat([text]);
    const query = { ...file.address, kinds: ['user-message'] };
    const fragments = await allRows(shared.world, 'session-evidence', query);
    expect(sha256(fragments.map((each) => each.text).join(''))).toBe(sha256(text));
    const { nextCursor: cursor } = await shared.world.read('session-evidence', query);
    file.write([{ ...records[0], message: { role: 'user', content: `${text}!` } }]);
    const error = await rejection(shared.world.read('session-evidence', { ...query, cursor }));
    expect(error.code).toBe('JG_AGENT_HQ_CURSOR_INVALID');
  });

  test('parallel calls keep every result, paired with its call', async () => {
    const { world } = shared;
    const file = fixture('tools-and-parallel-calls');
    const items = await itemsOf(world, file, { limit: 3 });
    const path = `${file.address.workspaceRoot}/b.txt`;
    expect(items.map(({ kind, outcome }) => (outcome ? `${kind} ${outcome}` : kind))).toEqual([
      ...['user-message', 'agent-message', 'user-message'],
      ...['tool', 'file-change succeeded', 'tool', 'file-change succeeded'],
      ...['tool', 'tool', 'tool succeeded', 'tool succeeded', 'agent-message'],
      ...['user-message', 'tool', 'tool failed', 'agent-message'],
    ]);
    expect(items.slice(9, 11).map(({ text, callId }) => [text, callId])).toEqual([
      ['a', items[7].callId],
      ['b', items[8].callId],
    ]);
    expect(items[1]).toMatchObject({ text: 'Hello 世界 😀', turnId: items[0].id, provenance: { origin: 'agent' } });
    expect((await allRows(world, 'turns', { ...file.address, limit: 2 })).map(({ id, state }) => [id, state])).toEqual(
      [0, 2, 12].map((index) => [items[index].id, 'unknown']),
    );
    expect((await world.read('item-detail', at(file, items[6]))).files).toEqual([
      { path, added: 1, removed: 1, diff: '@@ -1,1 +1,1 @@\n-one two\n+one three\n' },
    ]);
    expect((await world.read('item-detail', at(file, items[4]))).files[0].diff).toBe('@@ -0,0 +1,1 @@\n+one two\n');
    expect((await world.read('item-detail', at(file, items[9]))).command).toEqual({
      command: 'echo a',
      output: 'a',
      isOutputStartCut: false,
      exitCode: null,
      durationMs: null,
    });
    expect(await textsOf(world, file, { turnId: items[12].id, kinds: ['agent-message'] })).toEqual(['done']);
    expect(await world.read('item-detail', { ...at(file, items[9]), turnId: items[0].id })).toBeNull();
  });

  test('turns before a compaction stay, and a rewound one goes', async () => {
    expect(await outline(fixture('compact-then-rewind'))).toEqual([
      ...['user-message: one', 'agent-message: ok', 'user-message: two', 'agent-message: ok'],
      ...['notice: This session is ', 'user-message: /compact', 'notice: Compacted '],
      ...['user-message: three', 'agent-message: ok'],
    ]);
  });

  test('steering is a message of its turn, and a background notification is none', async () => {
    const file = fixture('interrupt-steer-error-background');
    expect(await outline(file)).toEqual([
      ...['user-message: @@SLOW 30', 'agent-message: tick ', 'notice: [Request interru'],
      ...['user-message: @@BASH touch x; ', 'tool: Bash {"command":', 'tool: (Bash completed '],
      ...['user-message: Change of plan', 'agent-message: ok', 'user-message: @@FAIL 429', 'notice: API Error: Reque'],
      ...['user-message: @@BG sleep 1', 'tool: Bash {"command":', 'tool: Command running '],
      ...['agent-message: done', 'agent-message: done'],
    ]);
    const items = await itemsOf(shared.world, file);
    expect(items[6]).toMatchObject({
      id: 'b20579f1-a0c1-49dd-8d8f-4e8590ae5a73',
      turnId: items[3].id,
      provenance: { origin: 'unknown', source: 'native', nativeInputSha256: sha256('Change of plan'), actionId: null },
    });
  });

  test.each([
    [
      'a repeated ID, whose last content stands in its first place',
      (f, [a, b]) => [a, b, f.user('two'), { ...b, message: { content: 'again' } }],
      ['one', 'again', 'two'],
    ],
    [
      'a repeated ID under another parent',
      (f, [a, b], c = f.user('two')) => [
        a,
        b,
        c,
        { ...b, parentUuid: c.uuid },
        f.user('three', { parentUuid: b.uuid }),
      ],
      ['one', 'ONE', 'two', 'three'],
    ],
    [
      'a parent that was never written',
      (f, r) => [...r, f.user('two', { parentUuid: randomUUID() }), f.answer('TWO')],
      ['one', 'ONE', 'GAP', 'two', 'TWO'],
    ],
    [
      'a record that is its own parent',
      (f, r, uuid = randomUUID()) => [...r, f.user('two', { uuid, parentUuid: uuid })],
      ['one', 'ONE', 'GAP', 'two'],
    ],
    [
      'a damaged line in place of a record',
      (f, r) => [...r, JSON.stringify(f.user('lost')).slice(0, 50), '\0\0\0', f.answer('TWO')],
      ['one', 'ONE', 'GAP', 'TWO'],
    ],
    ['a damaged line between two records', (f, r) => [...r, '{"type":', f.user('two')], ['one', 'ONE', 'GAP', 'two']],
    [
      'a message with no content',
      (f, r) => [...r, f.record('assistant', {}), f.user('two')],
      ['one', 'ONE', 'GAP', 'two'],
    ],
    [
      'a hidden record before its parent',
      (f, r, c = f.user('two'), d = f.answer('TWO'), e = f.record('attachment', {})) => [
        ...r,
        e,
        c,
        d,
        f.user('three'),
      ],
      ['one', 'ONE', 'two', 'TWO', 'three'],
    ],
    [
      'an answer before its prompt',
      (f, r, c = f.user('two')) => [...r, f.answer('TWO'), c, f.user('three')],
      ['one', 'ONE', 'TWO', 'two', 'three'],
    ],
    [
      'unknown types',
      (f, r) => [
        ...r,
        { type: 'telepathy', content: 'x' },
        f.record('link', {}),
        f.record('hologram', { content: 'secret' }),
        f.user('two'),
      ],
      ['one', 'ONE', 'hologram', 'two'],
    ],
    [
      'a subagent’s records',
      (f, r) => [...r, f.user('aside', { isSidechain: true, parentUuid: null })],
      ['one', 'ONE'],
    ],
    [
      'a lone surrogate and line separators',
      (f, r) => [...r, f.user('a\ud800b\u2028c\u2029d')],
      ['one', 'ONE', 'a\ufffdb\u2028c\u2029d'],
    ],
    [
      'a typed prompt that looks like markup',
      (f, r) => [...r, f.user('<task-notification>', { promptSource: 'typed' })],
      ['one', 'ONE', '<task-notification>'],
    ],
    [
      'a rewind to the very start',
      (_f, r) => [...r, { type: 'last-prompt', leafUuid: null, explicit: true, rewound: true }],
      [],
    ],
    [
      'a leaf that lags or is unknown',
      (_f, r) => [
        ...r,
        { type: 'last-prompt', leafUuid: r[0].uuid },
        { type: 'last-prompt', leafUuid: randomUUID(), explicit: true },
      ],
      ['one', 'ONE'],
    ],
    [
      'a BOM, CRLF and blank lines',
      (_f, [a, b]) => [`\ufeff${JSON.stringify(a)}\r`, '\r', '', `${JSON.stringify(b)}\r`],
      ['one', 'ONE'],
    ],
  ])('%s', async (_name, build, expected) => {
    const file = shared.file();
    file.write(build(file, [file.user('one'), file.answer('ONE')]));
    expect(await textsOf(shared.world, file)).toEqual(expected);
  });

  test('a torn last line waits for its end, and a whole one needs no line feed', async () => {
    const file = chat(['one']);
    const line = JSON.stringify(file.user('two 世界'));
    const bytes = Buffer.from(line);
    const cut = bytes.indexOf('世') + 1;
    appendFileSync(file.path, bytes.subarray(0, cut));
    expect(await textsOf(shared.world, file)).toEqual(['one', 'ONE']);
    appendFileSync(file.path, bytes.subarray(cut));
    expect(await textsOf(shared.world, file)).toEqual(['one', 'ONE', 'two 世界']);
    appendFileSync(file.path, `\n${jsonLines([file.answer('TWO')])}`);
    expect(await textsOf(shared.world, file)).toEqual(['one', 'ONE', 'two 世界', 'TWO']);
  });

  test('a record of 20 MB is cut in a page, and whole on request', async () => {
    const { world } = shared;
    const text = `${'x'.repeat(65_535)}😀${'y'.repeat(20_000_000)} the end`;
    const file = shared.file();
    file.write([file.user(text), file.answer('Read it')]);
    const [item, answer] = await itemsOf(world, file);
    expect([item.text.length, item.isTruncated, answer.text]).toEqual([65_535, true, 'Read it']);
    expect(item.provenance.nativeInputSha256).toBe(sha256(text));
    expect(sha256((await world.read('item-text', at(file, item))).text)).toBe(sha256(text));
    expect((await world.read('items', { ...at(file, item), textLimit: 2 })).data[0].text).toBe('xx');
    const { data } = await world.read('history-search', { text: 'THE END', workspaceRoot: file.address.workspaceRoot });
    expect(data.map(({ excerpt }) => excerpt)).toEqual([`…${'y'.repeat(59)} the end`]);
  });

  test('paging goes on while a file grows, and only for the same query', async () => {
    const { world } = shared;
    const file = chat(['one', 'two']);
    const request = { ...file.address, limit: 2 };
    const { nextCursor: cursor } = await world.read('items', request);
    file.write([file.user('three')], 'a');
    expect((await world.read('items', { ...request, cursor })).data.map(({ text }) => text)).toEqual(['ONE', 'one']);
    for (const [kind, change] of [
      ['items', { limit: 3 }],
      ['items', { cursor: `${cursor}A` }],
      ['turns', {}],
    ])
      expect((await rejection(world.read(kind, { ...request, cursor, ...change }))).code).toBe(
        'JG_AGENT_HQ_CURSOR_INVALID',
      );
  });

  test.each([
    ['shrinks', ({ path, records }) => truncateSync(path, jsonLines(records.slice(0, 2)).length), ['one', 'ONE']],
    [
      'is rewritten at the same size',
      ({ path }) => writeFileSync(path, readFileSync(path, 'utf8').replace('"two"', '"owt"')),
      ['one', 'ONE', 'owt', 'TWO'],
    ],
    ['is rewritten longer', (f) => f.write([f.user('x'.repeat(9000), { parentUuid: null })]), ['x'.repeat(9000)]],
    [
      'is replaced',
      (f) => writeFileSync(`${f.path}.new`, jsonLines(f.records.slice(0, 3))) ?? renameSync(`${f.path}.new`, f.path),
      ['one', 'ONE', 'two'],
    ],
    ['is rewound', (f) => f.write([f.user('other', { parentUuid: f.records[1].uuid })], 'a'), ['one', 'ONE', 'other']],
  ])('a file that %s between pages ends the cursor, and reads right afresh', async (_name, change, expected) => {
    const { world } = shared;
    const file = chat(['one', 'two']);
    const request = { ...file.address, limit: 1 };
    const { nextCursor: cursor } = await world.read('items', request);
    change(file);
    expect((await rejection(world.read('items', { ...request, cursor }))).code).toBe('JG_AGENT_HQ_CURSOR_INVALID');
    expect(await textsOf(world, file)).toEqual(expected);
  });

  test('a file that is edited in the middle as it grows is noticed when that part is read', async () => {
    const padding = 'p'.repeat(5000);
    const file = chat([padding, 'middle', padding]);
    await textsOf(shared.world, file);
    const edited = readFileSync(file.path, 'utf8')
      .replaceAll(file.records[2].uuid, randomUUID())
      .replace('middle', 'edited');
    writeFileSync(file.path, edited + jsonLines([file.user('last')]));
    expect((await textsOf(shared.world, file)).slice(2, 4)).toEqual(['edited', 'MIDDLE']);
  });

  test('details name the tool, keep the end of long output, and give out images', async () => {
    const { world } = shared;
    const file = shared.file();
    const image = (bytes) => ({ type: 'image', source: { type: 'base64', data: bytes.toString('base64') } });
    const large = Buffer.concat([PNG, Buffer.alloc(4 * 1024 * 1024)]);
    const opening = [file.user('go'), file.call('mcp__my_server__snap', { of: 1 })];
    const output = { type: 'text', text: `start${'x'.repeat(70_000)}` };
    const linked = { type: 'image', source: { type: 'url', url: 'https://example.com/a.png' } };
    file.write([
      ...opening,
      file.result(opening[1], [output, image(PNG), image(Buffer.from('text')), image(large), linked]),
    ]);
    const result = at(file, (await itemsOf(world, file))[2]);
    const { tool, images } = await world.read('item-detail', result);
    expect({ ...tool, result: tool.result.length }).toEqual({
      server: 'my_server',
      name: 'snap',
      input: '{"of":1}',
      result: 65_536,
      isResultStartCut: true,
    });
    expect(images.map(({ mediaType, byteCount }) => [mediaType, byteCount])).toEqual([
      ['image/png', PNG.length],
      [null, 4],
      ['image/png', large.length],
      [null, null],
    ]);
    expect(await world.read('item-image', { ...result, index: 0 })).toEqual({
      mediaType: 'image/png',
      data: PNG.toString('base64'),
    });
    for (const index of [1, 2, 3, 4])
      expect((await rejection(world.read('item-image', { ...result, index }))).kind).toBe('image-unavailable');
  });

  test('evidence fits 64 KiB however it is escaped, and joins into the hashed text', async () => {
    const { world } = shared;
    const texts = ['\u0001'.repeat(40_000), `\ufeff${'界😀'.repeat(20_000)}`, '\u2028'.repeat(20_000), 'short'];
    const file = shared.file();
    file.write([...texts.map((text) => file.user(text)), file.record('hologram', { content: 'x' })]);
    const fragments = [];
    let cursor;
    do {
      const page = await world.read('session-evidence', { ...file.address, cursor });
      expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThan(65_000);
      fragments.push(...page.data);
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
    const [unknown, ...items] = Map.groupBy(fragments, ({ reference }) => reference.itemId).values();
    expect(unknown).toMatchObject([{ contentState: 'unsupported', isComplete: false, type: 'hologram' }]);
    expect(items.map((parts) => parts.map(({ text }) => text).join(''))).toEqual(texts.reverse());
    for (const [index, parts] of items.entries()) {
      expect(parts.at(-1)).toMatchObject({
        totalBytes: Buffer.byteLength(texts[index]),
        reference: { sha256: sha256(texts[index]) },
      });
      expect(parts.findIndex(({ isComplete }) => isComplete)).toBe(parts.length - 1);
      expect(Math.max(...parts.map(({ text }) => Buffer.byteLength(text)))).toBeLessThanOrEqual(32_768);
    }
  });

  test('evidence never joins two versions of an item', async () => {
    const file = chat(['a'.repeat(50_000)]);
    const { nextCursor: cursor } = await shared.world.read('session-evidence', file.address);
    file.write([{ ...file.records[1], message: { content: 'b'.repeat(50_000) } }], 'a');
    expect((await rejection(shared.world.read('session-evidence', { ...file.address, cursor }))).code).toBe(
      'JG_AGENT_HQ_CURSOR_INVALID',
    );
  });

  test('any conversation reads back as it stands, wherever its writing was paused', async () => {
    const step = fc.oneof(
      fc.record({ kind: fc.constant('turn'), results: fc.shuffledSubarray([0, 1, 2]) }),
      fc.record({ kind: fc.constantFrom('rewind', 'branch', 'compact'), back: fc.nat(3) }),
    );
    const property = fc.asyncProperty(
      fc.array(step, { maxLength: 12 }),
      fc.array(fc.nat(20_000), { maxLength: 4 }),
      async (steps, pauses) => {
        const file = shared.file();
        const records = [file.user('start')];
        /** What stands, with the record at which each part ends. */
        const parts = [{ texts: ['start'], end: records[0].uuid }];
        for (const [index, { kind, results = [], back }] of steps.entries()) {
          if (kind === 'rewind' || kind === 'branch') parts.length = Math.max(1, parts.length - back);
          const parentUuid = parts.at(-1).end;
          if (kind === 'rewind') {
            records.push({ type: 'last-prompt', leafUuid: parentUuid, explicit: true, rewound: true });
            continue;
          }
          const added =
            kind === 'compact'
              ? [
                  file.record('system', {
                    subtype: 'compact_boundary',
                    parentUuid: null,
                    logicalParentUuid: parentUuid,
                  }),
                  file.user(`summary ${index}`, { isCompactSummary: true }),
                ]
              : [file.user(`prompt ${index}`, { parentUuid }), file.record('attachment', {})];
          const calls = new Map(results.toSorted().map((call) => [call, file.call('T', call, { id: `m${index}` })]));
          added.push(
            ...calls.values(),
            ...results.map((call) => file.result(calls.get(call), `result ${call}`)),
            file.answer(`answer ${index}`),
          );
          records.push(...added);
          const opening = `${kind === 'compact' ? 'summary' : 'prompt'} ${index}`;
          const texts = [
            opening,
            ...results.toSorted().map((call) => `T ${call}`),
            ...results.map((call) => `result ${call}`),
            `answer ${index}`,
          ];
          parts.push({ texts, end: added.at(-1).uuid });
        }
        let rest = jsonLines(records);
        for (const size of [jsonLines(records.slice(0, 1)).length, ...pauses, rest.length]) {
          appendFileSync(file.path, rest.slice(0, size));
          rest = rest.slice(size);
          await shared.world.read('turns', file.address);
        }
        const expected = parts.flatMap(({ texts }) => texts);
        expect(await textsOf(shared.world, file, { limit: 16 })).toEqual(expected);
        expect((await textsOf(shared.world, file, { limit: 16, order: 'oldest-first' })).reverse()).toEqual(expected);
      },
    );
    await fc.assert(property, { seed, numRuns: 30 * scale });
  });
});

import { describe, expect, test } from 'bun:test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { findEmbeddedJson, skipBanner } from '../../../src/controller/system/wrapper-output.ts';
import { readJsonLines } from '../../../src/shared/node/json-lines.ts';
import { diagnose, replaceCli, startCodexDaemon } from '../../support/native-setup.ts';
import { createWorld, launch, PINNED, REPOSITORY, scripted } from '../../support/world.ts';

const { dependencies } = await Bun.file(join(REPOSITORY, 'test/native/package.json')).json();
const VERSIONS = { claude: dependencies['@anthropic-ai/claude-code'], codex: dependencies['@openai/codex'] };

/** Colour, JSON of its own, Latin-1, no final line feed, no `exec`, and text afterwards. */
function wrap(world, name) {
  const before = String.raw`printf '\033[32m[mise] caf\351\033[0m {"node":[]} [1]\n{ Using node 20.11.1'`;
  replaceCli(world, name, `${before}\n${PINNED[`${name}Path`]} "$@"\nstatus=$?\nprintf '[done] 9.9.9'\nexit $status`);
}

describe.each(['claude', 'codex'])('%s behind a script that prints text', (provider) => {
  test('runs turns, is read, passes doctor and signs out', async () => {
    await using world = await createWorld();
    wrap(world, provider);
    expect((await world.cli(['run', 'Hello', '--provider', provider])).stdout).toBe('Done.\n');
    expect((await world.cli(['models', '--provider', provider])).result.data).not.toEqual([]);
    const ready = { version: VERSIONS[provider], isSignedIn: true, fix: null, warnings: [] };
    expect(await diagnose(world, provider)).toMatchObject(ready);
    expect((await world.cli(['account-logout', provider])).status).toBe(0);
  });
});

test("a wrapped claude still shows a terminal's session", async () => {
  await using world = await createWorld();
  wrap(world, 'claude');
  const prompt = scripted(world, { kind: 'hang' });
  const terminal = launch([PINNED.claudePath, '-p', prompt], { cwd: world.workspaceRoot, env: world.env });
  try {
    await world.model.waitForRequest(prompt);
    await world.serve();
    expect(await world.event(undefined, ({ ownership }) => ownership === 'external')).toMatchObject({
      state: 'running',
    });
  } finally {
    terminal.child.kill();
    await terminal.finished;
  }
});

test('a wrapped codex still leads to its daemon', async () => {
  await using world = await createWorld();
  const daemon = await startCodexDaemon(world);
  wrap(world, 'codex');
  await world.serve(['--codex-transport=daemon']);
  expect((await world.cli(['run', 'Hello', '--provider=codex'])).stdout).toBe('Done.\n');
  await daemon.stop();
});

test('a script with no #! line runs, as it does in a shell', async () => {
  await using world = await createWorld();
  replaceCli(world, 'claude', '');
  writeFileSync(join(world.root, 'bin/claude'), `exec ${PINNED.claudePath} "$@"\n`);
  expect((await world.cli(['run', 'Hello', '--provider=claude'])).stdout).toBe('Done.\n');
  expect((await diagnose(world, 'claude')).fix).toBeNull();
});

test.each(['executable', 'Node'])('on %s, a script that cannot start is explained', async (form) => {
  await using world = await createWorld({ form });
  for (const [firstLine, cause] of [
    ['#!/opt/gone/node', 'names the interpreter "/opt/gone/node"'],
    ['#!/bin/sh\r', 'LF line ends'],
    ['#!/usr/bin/env gone-node', 'gone-node'],
  ]) {
    for (const name of ['claude', 'codex']) {
      replaceCli(world, name, '');
      writeFileSync(join(world.root, 'bin', name), `${firstLine}\n`);
      expect((await world.cli(['run', 'Hello', '--provider', name])).error.message).toContain(cause);
    }
    const fixes = (await world.cli(['doctor'])).result.providers.map(({ fix }) => fix);
    expect(fixes).toEqual([expect.stringContaining(cause), expect.stringContaining(cause)]);
  }
});

describe('any banner', () => {
  const options = { seed: Number(process.env.HQ_TEST_SEED ?? 1), numRuns: 300 };
  const pieces = ['\n', '\r\n', '\x1b[1m', '{', '}', '[', ']', '"', '\\', ' ', 'é', '20.1', '{"a":1}', '{"a":'];
  const banner = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''));
  const frame = fc.record({ type: fc.string({ unit: 'grapheme' }), body: fc.jsonValue() }).map(JSON.stringify);

  test('leaves the frames as they were, however the bytes arrive', async () => {
    const frames = fc.array(frame, { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(banner, frames, fc.integer({ min: 1, max: 40 }), async (text, lines, size) => {
      const bytes = Buffer.from(`${text}${lines.join('\n')}\nBye`);
      async function* chunks() {
        for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
      }
      let skipped = '';
      const read = [];
      const output = skipBanner(chunks(), 2 ** 20, (each) => (skipped += each));
      const reading = async () => {
        for await (const value of readJsonLines(output, 2 ** 20, true)) read.push(JSON.stringify(value));
      };
      // Text with no final line feed ends the stream as an incomplete line.
      await reading().catch((error) => expect(error.problem).toBe('incomplete'));
      expect([skipped, read]).toEqual([text, lines]);
    });
    await fc.assert(property, options);
  });

  test("on lines of its own leaves a command's JSON to be found", () => {
    const property = fc.property(banner, frame, (text, json) => {
      const printed = `${text}.\n${JSON.stringify(JSON.parse(json), null, 2)}\n.${text}`;
      expect(findEmbeddedJson(printed).map(({ value }) => JSON.stringify(value))).toContain(json);
    });
    fc.assert(property, options);
  });
});

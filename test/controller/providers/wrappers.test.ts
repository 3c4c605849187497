import { describe, expect, test } from 'bun:test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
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

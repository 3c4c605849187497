import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openTerminal } from '../support/terminal.ts';
import { createWorld, say, scripted } from '../support/world.ts';

describe.each(['executable', 'Node'])('on a terminal, on %s', (form) => {
  let world;
  beforeAll(async () => {
    world = await createWorld({ form });
    await world.serve();
  });
  afterAll(() => world.close());

  test('run shows a spinner and tool activity, asks for approval even with piped input, and streams the answer', async () => {
    const gate = Promise.withResolvers();
    const prompt = scripted(
      world,
      { kind: 'command', command: 'touch from-terminal', after: gate.promise },
      say('All done.'),
    );
    const terminal = openTerminal(world, ['run', prompt, '--provider=claude'], 'echo piped | "$@"');
    await terminal.shows('Working (');
    gate.resolve();
    await terminal.shows('• Bash');
    await terminal.shows('? Run touch from-terminal');
    await terminal.shows('[d]etails: ');
    terminal.type('d\r');
    await terminal.shows('"tool_name": "Bash"');
    await terminal.shows('[d]etails: ');
    terminal.type('Y\r');
    await terminal.shows('All done.');
    expect(await terminal.exited).toBe(0);
    expect(existsSync(join(world.workspaceRoot, 'from-terminal'))).toBe(true);
    expect(terminal.raw().split('All done.')).toHaveLength(2);
  });

  test('a question is answered by number, and a request answered elsewhere leaves the screen', async () => {
    const prompt = scripted(
      world,
      { kind: 'ask', questions: [{ question: 'Which?', options: ['Red', 'Blue'] }] },
      { kind: 'command', command: 'touch y' },
    );
    const terminal = openTerminal(world, ['run', prompt, '--provider=codex']);
    await terminal.shows('2. Blue');
    await terminal.shows('Answer: ');
    terminal.type('2\r');
    await terminal.shows('[d]etails: ');
    const [{ id }] = await world.hq.approvals.pending();
    await world.hq.approvals.reply(id, 'decline');
    expect(await terminal.exited).toBe(0);
    expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain('Blue');
  });

  test('what was typed before a request was shown does not answer it', async () => {
    const gate = Promise.withResolvers();
    const prompt = scripted(world, { kind: 'command', command: 'touch unseen', after: gate.promise });
    const terminal = openTerminal(world, ['run', prompt, '--provider=codex']);
    await terminal.shows('Working (');
    terminal.type('y\ry');
    await terminal.shows('y');
    gate.resolve();
    await terminal.shows('[d]etails: ');
    terminal.type('n\r');
    expect(await terminal.exited).toBe(0);
    expect(existsSync(join(world.workspaceRoot, 'unseen'))).toBe(false);
  });

  test('Ctrl-C at a prompt interrupts the turn', async () => {
    const terminal = openTerminal(world, [
      'run',
      scripted(world, { kind: 'command', command: 'touch z' }),
      '--provider=codex',
    ]);
    await terminal.shows('[d]etails: ');
    terminal.type('\u0003');
    await terminal.shows('The turn was interrupted.');
    expect(await terminal.exited).toBe(130);
  });

  test("an agent's escape sequences are shown, and not obeyed", async () => {
    const sequence = '\u001b]0;owned\u0007';
    const prompt = scripted(
      world,
      { kind: 'command', command: `touch a #${sequence}\r\u202e` },
      say(`Answer ${sequence}`),
    );
    const terminal = openTerminal(world, ['run', prompt, '--provider=codex']);
    await terminal.shows('\\u001b]0;owned\\u0007\\u000d\\u202e');
    await terminal.shows('[d]etails: ');
    terminal.type('n\r');
    await terminal.shows('Answer \\u001b]0;owned');
    await terminal.exited;
    expect(terminal.raw()).not.toContain(sequence);
  });

  test('reads are tables and errors are sentences, unless --json is given', async () => {
    await world.hq.threads.create({ provider: 'codex', name: 'listed' });
    await openTerminal(world, ['managed-threads']).shows('NAME');
    await openTerminal(world, ['managed-threads', '--json']).shows('{"schemaVersion":1,"kind":"managed-threads"');
    await openTerminal(world, ['doctor']).shows(', signed in');
    const failing = openTerminal(world, ['managed-thread-name', '--name=nobody']);
    await failing.shows('Error: There is no thread named nobody');
    expect(await failing.exited).toBe(1);
  });
});

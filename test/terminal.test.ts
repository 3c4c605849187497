import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { createWorld, FORMS, say, scripted } from './support/world.ts';

describe.each(['executable', 'Node'])('on a terminal, on %s', (form) => {
  let world;
  beforeAll(async () => {
    world = await createWorld({ form });
    await world.serve();
  });
  afterAll(() => world.close());

  /** Runs a shell line in a pseudo-terminal. `"$@"` in it is the program with its arguments. */
  function openTerminal(args, line = 'exec "$@"') {
    const decoder = new TextDecoder();
    let raw = '';
    let seen = 0;
    let arrival = Promise.withResolvers();
    const data = (_terminal, bytes) => {
      raw += decoder.decode(bytes, { stream: true });
      arrival.resolve();
    };
    const env = { ...world.env, TERM: 'xterm' };
    const child = Bun.spawn(['sh', '-c', line, 'sh', ...FORMS[form], ...args], {
      cwd: world.workspaceRoot,
      env,
      terminal: { cols: 160, data },
    });
    return {
      raw: () => raw,
      type: (keys) => child.terminal.write(keys),
      exited: child.exited,
      /** Waits for text that comes after what was last waited for. */
      async shows(text) {
        while (!stripVTControlCharacters(raw).includes(text, seen)) {
          arrival = Promise.withResolvers();
          await arrival.promise;
        }
        seen = stripVTControlCharacters(raw).indexOf(text, seen) + text.length;
      },
    };
  }

  test('run shows a spinner and tool activity, asks for approval even with piped input, and streams the answer', async () => {
    const gate = Promise.withResolvers();
    const prompt = scripted(
      world,
      { kind: 'command', command: 'touch from-terminal', after: gate.promise },
      say('All done.'),
    );
    const terminal = openTerminal(['run', prompt, '--provider=claude'], 'echo piped | "$@"');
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
    const terminal = openTerminal(['run', prompt, '--provider=codex']);
    await terminal.shows('2. Blue');
    await terminal.shows('Answer: ');
    terminal.type('2\r');
    await terminal.shows('[d]etails: ');
    const [{ id }] = await world.hq.approvals.pending();
    await world.hq.approvals.reply(id, 'decline');
    expect(await terminal.exited).toBe(0);
    expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain('Blue');
  });

  test('Ctrl-C at a prompt interrupts the turn', async () => {
    const terminal = openTerminal([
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
    const terminal = openTerminal(['run', prompt, '--provider=codex']);
    await terminal.shows('\\u001b]0;owned\\u0007\\u000d\\u202e');
    await terminal.shows('[d]etails: ');
    terminal.type('n\r');
    await terminal.shows('Answer \\u001b]0;owned');
    await terminal.exited;
    expect(terminal.raw()).not.toContain(sequence);
  });

  test('reads are tables and errors are sentences, unless --json is given', async () => {
    await world.hq.threads.create({ provider: 'codex', name: 'listed' });
    await openTerminal(['managed-threads']).shows('NAME');
    await openTerminal(['managed-threads', '--json']).shows('{"schemaVersion":1,"kind":"managed-threads"');
    await openTerminal(['doctor']).shows(', signed in');
    const failing = openTerminal(['managed-thread-name', '--name=nobody']);
    await failing.shows('Error: There is no thread named nobody');
    expect(await failing.exited).toBe(1);
  });
});

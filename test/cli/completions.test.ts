import { expect, test } from 'bun:test';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createWorld, FORMS, launch } from '../support/world.ts';

test('bash completes commands, flags, choices and thread names, and starts no controller for that', async () => {
  await using world = await createWorld();
  symlinkSync(FORMS.executable[0], join(world.root, 'bin/jg-agent-hq'));
  const complete = async (line) => {
    const script = `eval "$(jg-agent-hq completions BASH)"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _jg_agent_hq; echo "\${COMPREPLY[*]}"`;
    const command = ['bash', '-c', script, 'bash', 'jg-agent-hq', ...line.split(' ')];
    return (await launch(command, { cwd: world.workspaceRoot, env: world.env }).finished).stdout.trim();
  };
  const expected = {
    ta: 'task',
    'worktree re': 'remove remove-preview result',
    'thread c': 'create compact close',
    'mcp-set-enabled t s of': 'off',
    'task run Goal --le': '--lead',
    'serve --codex-transport ': 'stdio daemon',
    'run --provider c': 'claude codex',
    'task run Goal --lead = g': 'gemini',
    'run --provider=o': '--provider=opencode',
    'completions ': 'bash zsh fish',
    'help snap': 'snapshot',
    'run --file ': '',
    'interrupt ': '',
    'nothing such ': '',
  };
  for (const [line, words] of Object.entries(expected)) expect([line, await complete(line)]).toEqual([line, words]);
  expect(existsSync(world.stateRoot)).toBe(false);
  await world.cli(['thread-create', 'claude', 'review']);
  expect([await complete('interrupt r'), await complete('run Hi --thread ')]).toEqual(['review', 'review']);
  expect((await world.cli(['help', 'nope'])).error.message).toContain('no command or topic');
  expect((await world.cli(['completions', 'constructor'])).error.message).toContain('bash, zsh or fish');
});

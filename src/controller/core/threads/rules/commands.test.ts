import { expect, test } from 'bun:test';
import { opensShell } from './commands.ts';

test.each(['bash', '/bin/zsh -l', 'env bash', 'bash -i 2>&1', 'bash -o vi', 'PS1= bash --norc', 'cd a && sh | cat'])(
  '%j opens a shell that waits for typed commands',
  (command) => expect(opensShell(command)).toBe(true),
);

test.each(['bash -c "echo fine"', 'bash -lc ls', 'sh run.sh', 'bash --version', 'which bash', 'echo "a; bash"'])(
  '%j opens none',
  (command) => expect(opensShell(command)).toBe(false),
);

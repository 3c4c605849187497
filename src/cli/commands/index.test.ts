import { describe, expect, test } from 'bun:test';
import { parse } from 'shell-quote';
import { COMMANDS } from '../../controller/contracts/commands.ts';
import { allFlags } from '../framework/command.ts';
import { renderHelp } from '../framework/help.ts';
import { parseInvocation, type UsageError } from '../framework/parse.ts';
import { explainUsageError, unknownCommandError } from '../framework/suggest.ts';
import { findCommand, listCommands } from '../framework/tree.ts';
import { PROGRAM } from './index.ts';

const ALL = listCommands(PROGRAM);

/** The name of the command that a line runs, or the message with which it is refused. */
function outcomeOf(line: string | string[]): string {
  const words = typeof line === 'string' ? line.split(' ') : line;
  const found = findCommand(PROGRAM, words);
  if (!found) return unknownCommandError(PROGRAM, words).message;
  try {
    return parseInvocation(PROGRAM, found, found.rest).name;
  } catch (error) {
    return explainUsageError(PROGRAM, found, error as UsageError).message;
  }
}

describe('names', () => {
  test('every command is found with spaces and with hyphens, unless another has that exact spelling', () => {
    const spellings = ALL.flatMap(({ name }) =>
      [name, name.replaceAll('-', ' '), name.replaceAll(' ', '-')].map((typed) => ({ name, typed })),
    );
    const others = spellings.filter(({ name, typed }) => findCommand(PROGRAM, typed.split(' '))?.name !== name);
    expect(others.map(({ typed }) => typed).sort()).toEqual([
      'plan status',
      'plan-status',
      'worktree merge preview',
      'worktree remove preview',
    ]);
  });

  test.each([
    ['plan status', 'plan status'],
    ['plan-status --directory x', 'plan-status'],
    ['thread-undo preview', 'thread-undo'],
    ['thread close x', 'thread-close'],
    ['account login cancel 1234', 'account-login-cancel'],
    ['account claude', 'account'],
    ['usage claude', 'usage'],
    ['thread list', 'thread list'],
    ['run -c Go', 'run'],
  ])('%s runs %s', (line, name) => {
    expect(outcomeOf(line)).toBe(name);
  });

  test('no name is declared twice', () => {
    expect(new Set(ALL.map(({ name }) => name)).size).toBe(ALL.length);
  });
});

describe('guesses', () => {
  test.each([
    ['ls', 'thread list'],
    ['logs x', 'show'],
    ['send x Hello', 'run'],
    ['attach x', 'wait'],
    ['resume', 'run --continue'],
    ['hub start', 'hub serve'],
    ['plan show', 'plan status'],
    ['ps -a', '--all'],
    ['show x --follow', 'wait --stream'],
    ['run x --yes', '--permission-mode'],
    ['cancel x', 'interrupt'],
    ['stop x', 'interrupt'],
    ['undo x', 'thread-undo'],
    ['merge x', 'worktree merge'],
    ['fork x', 'thread-fork'],
    ['search x', 'history-search'],
    ['settings', 'config show'],
    ['init', 'doctor'],
    ['login', 'account-login'],
    ['login claude', 'account-login'],
    ['rename x y', 'thread-rename'],
    ['thread ls', 'thread list'],
    ['thread diff x', 'diff'],
    ['thread logs x', 'show'],
    ['list tasks', 'task list'],
    ['worktrees list', 'worktree list'],
    ['worktree rm x', 'worktree remove'],
    ['aprove x', 'approve'],
    ['task lsit', 'task list'],
    ['thread-clsoe x', 'thread-close'],
    ['RUN', 'run'],
    ['histroy', 'help history'],
    ['run --modle x', '--model'],
    ['run --resume', '--continue'],
    ['run --perm x', '--permission-mode'],
    ['task run --provider claude', '--lead'],
  ])('%s suggests %s first', (line, meant) => {
    expect(outcomeOf(line)).toContain(`Did you mean "${meant}"`);
  });

  test.each([
    [['xylophone'], 'There is no command "xylophone". See'],
    [['Fix the build'], 'put "run" before it'],
    [['--json', 'ps'], 'The command comes first'],
    [['wait', '--thread', 'x'], 'Give THREAD as an argument'],
    [['run', '--what is this'], 'Put -- before text'],
  ])('%j is explained', (words, message) => {
    expect(outcomeOf(words)).toContain(message);
  });
});

describe('help', () => {
  test('the first page fits in 50 lines of 100 columns, and lists no mirror of a request', () => {
    const lines = renderHelp(PROGRAM, []).split('\n');
    expect(lines.length).toBeLessThanOrEqual(50);
    expect(lines.filter((line) => line.length > 100)).toEqual([]);
    expect(ALL.filter(({ topic, command }) => topic.name === 'api' && command.isFeatured)).toEqual([]);
  });

  test("every command is on its topic's page with its summary", () => {
    const isListed = ({ name, topic, command }: (typeof ALL)[number]): boolean =>
      renderHelp(PROGRAM, [topic.name])
        .replace(/\n {3,}/g, ' ')
        .replace(/ +/g, ' ')
        .includes(`\n ${name} ${command.summary}\n`);
    expect(ALL.filter((each) => !isListed(each)).map(({ name }) => name)).toEqual([]);
  });

  test('every example is a valid use of its own command', () => {
    for (const { name, command } of ALL) {
      for (const example of command.examples) {
        const words = parse(example.replace(/ < .*/, '')) as string[];
        expect([example, outcomeOf(words)]).toEqual([example, name]);
      }
    }
  });

  test('a command shows the common flags only where they have an effect', () => {
    expect(renderHelp(PROGRAM, ['run'])).toContain('--workspace-root');
    expect(renderHelp(PROGRAM, ['hub', 'serve'])).not.toContain('--workspace-root');
  });
});

test('every request is a command with a flag for each field, or is listed here with the command that sends it', () => {
  const sentBy: Record<string, string> = {
    action: 'run',
    plan: 'plan status',
    collaboration: 'task show',
    upload: 'request',
    prune: 'prune',
    'snapshot-create': 'snapshot create',
    'http-open': 'ui',
    'agent-tool': 'agent-bridge',
    'agent-hook': 'agent-hook',
    'config-trust': 'config trust',
    'config-schema': 'config schema',
    'job-start': 'run',
    'batch-preview': 'batch',
    ...Object.fromEntries(
      [
        'job-wait',
        'job-cancel',
        'job-retry',
        'batch-wait',
        'batch-cancel',
        'schedule-add',
        'schedule-pause',
        'schedule-remove',
        'schedule-run',
        'account-add',
        'account-remove',
        'inbox-dismiss',
      ].map((kind) => [kind, kind.replace('-', ' ')]),
    ),
    inbox: 'inbox',
    compare: 'compare',
    cost: 'cost',
    pick: 'pick',
  };
  const problems = Object.entries(COMMANDS).flatMap(([kind, { fields }]) => {
    const found = ALL.find(({ name }) => name === (sentBy[kind] ?? kind));
    if (!found) return [`${kind} has no command`];
    const missing = kind in sentBy ? [] : Object.keys(fields).filter((field) => !(field in allFlags(found.command)));
    return missing.map((field) => `${kind} has no flag for ${field}`);
  });
  expect(problems).toEqual([]);
});

import { expect, test } from 'bun:test';
import { defineCommand, type IInvocation, type IProgram } from './command.ts';
import { parseInvocation } from './parse.ts';
import { findCommand } from './tree.ts';

const command = defineCommand({
  summary: 'Copy',
  examples: ['copy a'],
  args: {
    source: { name: 'SOURCE', description: '', isRequired: true },
    mode: { name: 'MODE', description: '' },
  },
  flags: {
    mode: { type: 'string', description: '' },
    dryRun: { type: 'boolean', short: 'n', description: '' },
    count: { type: 'integer', minimum: 1, description: '' },
    timeout: { type: 'number', isTimeLimit: true, description: '' },
    colour: { type: 'string', choices: ['red', 'blue'], isRepeatable: true, isCommaSeparated: true, description: '' },
  },
  load: async () => async () => undefined,
});
const topic = { name: 'files', summary: '', commands: { copy: command } };
const program: IProgram = { name: 'test', summary: '', topics: [topic] };

function parse(...args: string[]): IInvocation<Record<string, unknown>> {
  return parseInvocation(program, { name: 'copy', command, topic }, args);
}

test('what is absent is false, empty or undefined', () => {
  const { values, isJson, timeLimitMs } = parse('a');
  expect(values).toStrictEqual({
    source: 'a',
    mode: undefined,
    dryRun: false,
    count: undefined,
    timeout: undefined,
    colour: [],
  });
  expect([isJson, timeLimitMs]).toEqual([false, undefined]);
});

test('values are converted to their types, wherever the flags stand', () => {
  const line = [
    '-n',
    '--colour',
    'RED, blue',
    'a',
    '--colour=red',
    '--count=2',
    '--timeout',
    '.5',
    '--json',
    '--state-root=s',
  ];
  expect(parse(...line)).toMatchObject({
    values: { source: 'a', dryRun: true, count: 2, colour: ['red', 'blue', 'red'] },
    isJson: true,
    timeLimitMs: 500,
    roots: { stateRoot: 's' },
  });
});

test('an argument and a flag with one key give one value', () => {
  expect([parse('a', 'fast').values.mode, parse('a', '--mode=fast').values.mode]).toEqual(['fast', 'fast']);
});

test('after -- a word is never a flag', () => {
  expect(parse('a', '--', '--json')).toMatchObject({ values: { mode: '--json' }, isJson: false, countBeforeDashes: 1 });
});

test.each([
  [[], 'SOURCE is required'],
  [['a', 'b', 'c'], 'too many arguments'],
  [['a', 'b', '--mode=c'], 'Give MODE or --mode, not both'],
  [['a', '--mode'], '--mode needs a value'],
  [['a', '--mode', '--json'], 'Write one that starts with a dash as --mode=VALUE'],
  [['a', '--mode='], '--mode is empty'],
  [['a', '--mode=b', '--mode=c'], '--mode is given more than once'],
  [['a', '--state-root=b', '--state-root=c'], '--state-root is given more than once'],
  [['a', '--dry-run=no'], '--dry-run takes no value'],
  [['a', '--dryRun'], 'There is no flag --dryRun'],
  [['a', '--constructor'], 'There is no flag --constructor'],
  [['a', '--count=1.5'], '--count takes a whole number, 1 or more'],
  [['a', '--count=0'], '--count takes a whole number, 1 or more'],
  [['a', '--timeout=-1'], '--timeout takes a number, zero or more'],
  [['a', '--colour=red,green'], '--colour is red or blue'],
])('%j is refused', (args, message) => {
  expect(() => parse(...args)).toThrow(message);
});

test('a name that every object has is no command', () => {
  expect(['copy', 'constructor', '__proto__'].map((name) => findCommand(program, [name])?.name)).toEqual([
    'copy',
    undefined,
    undefined,
  ]);
});

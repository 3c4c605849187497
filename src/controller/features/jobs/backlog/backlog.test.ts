import { expect, test } from 'bun:test';
import { stringify } from 'yaml';
import { formatOf, readBacklog } from './backlog.ts';
import { BacklogError } from './fields.ts';

function randomFrom(seed) {
  let state = seed;
  return (count) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
}

const WORDS = [
  'Fix',
  'the',
  'a: b',
  '#12',
  '日本語',
  '`x`',
  '"quoted"',
  '*',
  'é',
  '[link](x)',
  '$(date)',
  'yes',
  '1.10',
];
const WRITERS = {
  markdown: (entries) =>
    entries
      .map(
        ({ prompt, name, needs, check }) =>
          `- ${prompt.replaceAll('\n', '\n  ')}\n  - name: ${name}\n  - check: \`${check}\`\n${needs.map((each) => `  - needs: ${each}\n`).join('')}`,
      )
      .join(''),
  yaml: (entries) => stringify({ jobs: entries }),
  jsonl: (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''),
};
const SAVINGS = [(text) => text, (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`, (text) => `\n\n${text.trimEnd()}`];

function randomEntries(below) {
  const order = Array.from({ length: 1 + below(8) }, (_, index) => [below(100), `n${index}`]).sort(([a], [b]) => a - b);
  const line = () => `Do ${Array.from({ length: 1 + below(5) }, () => WORDS[below(WORDS.length)]).join(' ')}`;
  return order.map(([, name]) => ({
    prompt: below(2) ? line() : `${line()}\n\n${line()}`,
    name,
    check: `test -f ${name}`,
    needs: order.map(([, other]) => other).filter((other) => other < name && below(3) === 0),
  }));
}

test('every format, however it is saved, gives the entries that were written, each after those that it needs', () => {
  for (let seed = 1; seed <= 150; seed++) {
    const written = randomEntries(randomFrom(seed));
    for (const [format, write] of Object.entries(WRITERS))
      for (const save of SAVINGS) {
        const text = save(write(written));
        const read = readBacklog(text, formatOf(null, text));
        const inFileOrder = read
          .toSorted((a, b) => a.line - b.line)
          .map(({ prompt, name, checks, needs }) => ({ prompt, name, check: checks[0], needs }));
        expect([seed, format, inFileOrder]).toEqual([seed, format, written]);
        const names = read.map(({ name }) => name);
        expect(read.every(({ needs }, at) => needs.every((each) => names.indexOf(each) < at))).toBe(true);
      }
  }
});

test('a damaged backlog is read, or refused with one of its lines', () => {
  for (let seed = 1; seed <= 600; seed++) {
    const below = randomFrom(seed);
    const format = Object.keys(WRITERS)[seed % 3];
    const whole = WRITERS[format](randomEntries(below));
    const at = below(whole.length);
    const text =
      whole.slice(0, at) +
      ['', '\n', ':', '- ', '\t', '"', '&', '*a', '[', '\0'][below(10)] +
      whole.slice(at + below(12));
    try {
      readBacklog(text, format);
    } catch (error) {
      expect([seed, error instanceof BacklogError, error.line >= 1 && error.line <= text.split('\n').length]).toEqual([
        seed,
        true,
        true,
      ]);
    }
  }
});

test('Markdown keeps sublists and code in the prompt, and leaves out prose, comments and what is ticked off', () => {
  const text = `---
check: npm test
Max_Cost: $2
---
# Plan
Some prose.

1. [x] Done already
2. [ ] Add a flag
   - in the parser
   - After: done-already
   - Time limit: 5m

   \`\`\`
   - name: not a field
   \`\`\`

<!--
- Not tonight
-->
> - Quoted

* Add a flag
* 日本語
`;
  expect(
    readBacklog(text, 'markdown').map(({ name, line, prompt, needs, checks, limits }) => [
      name,
      line,
      prompt,
      needs,
      checks,
      limits,
    ]),
  ).toEqual([
    [
      'add-a-flag',
      9,
      'Add a flag\n- in the parser\n```\n- name: not a field\n```',
      [],
      ['npm test'],
      { maxCost: 2, timeLimitMs: 300_000 },
    ],
    ['add-a-flag-2', 23, 'Add a flag', [], ['npm test'], { maxCost: 2 }],
    ['job', 24, '日本語', [], ['npm test'], { maxCost: 2 }],
  ]);
});

test.each([
  ['markdown', 'Only prose', 1, 'has no entry'],
  ['markdown', '- A\n- B\n  - Check: that it looks right', 3, 'backticks'],
  ['markdown', '- A\n  - allow: command:*', 2, 'cannot set allow'],
  ['markdown', '- A\n  - agent: claude@work', 2, 'cannot choose an account'],
  ['markdown', '- A\n  - needs: b\n- B\n  - needs: a', 4, 'in the end needs'],
  ['markdown', '- A\n  - name: x\n- B\n  - name: X', 3, 'has the name x too'],
  ['markdown', '- A\n- [ ]\n', 2, 'has no prompt'],
  ['markdown', '1. A\n  - check: `false`', 2, 'is no field here'],
  ['markdown', '- A\n  needs: b\n- B', 2, 'is no field here'],
  ['markdown', '- A\n  - chekc: `false`', 2, 'no key "chekc"'],
  ['markdown', '- A\n  - check: `a` and `b`', 2, 'one check in each item'],
  ['markdown', '- A\n\u00a0\u00a0*\u00a0**needs:** zed', 2, 'No entry has the name zed'],
  ['yaml', '- prompt: A\n  check: ! grep x a', 2, 'drops the !'],
  ['yaml', '- A\n---\n- B', 2, 'one YAML document'],
  ['yaml', '- A\n- Fix: the parser', 2, 'needs quotes'],
  ['yaml', '- A\n- Fix #12 now', 2, 'for a comment'],
  ['yaml', '- prompt: A\n  time-limit: 30', 2, 'with its unit'],
  ['yaml', '- prompt: A\n  needs: zed', 2, 'No entry has the name zed'],
  ['jsonl', '"A"\n\n{"prompt": "B",}', 3, 'not valid JSON'],
  ['jsonl', '{"prompt": "B", "retries": 99}', 1, 'from 0 to 20'],
])('%s %j is refused at line %d', (format, text, line, message) => {
  expect(() => readBacklog(text, format)).toThrow(
    expect.objectContaining({ line, message: expect.stringContaining(message) }),
  );
});

test('a chain of 10,000 entries, written last first, is put in order', () => {
  const lines = Array.from({ length: 10_000 }, (_, at) =>
    JSON.stringify({ prompt: 'Go', name: `n${at}`, needs: at > 0 ? `n${at - 1}` : [] }),
  );
  expect(readBacklog(lines.reverse().join('\n'), 'jsonl').at(-1)?.name).toBe('n9999');
});

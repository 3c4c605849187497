import { expect, test } from 'bun:test';
import fc from 'fast-check';
import { revealed } from './revealed.ts';

test('revealed text has nothing unseen, loses nothing, and leaves ordinary writing alone', () => {
  const ordinary = 'naïve 计划 مرحبا\t👩\u200d💻 ❤\ufe0f\n';
  expect(revealed(ordinary)).toBe(ordinary);
  expect(revealed('a\r\n\u00a0\u202e\u3164❤\ufe0f\ufe0f')).toBe('a\\u000d\n\\u00a0\\u202e\\u3164❤\ufe0f\\ufe0f');
  const property = fc.property(fc.string({ unit: 'binary' }), (given) => {
    const text = given.replace(/[\\\u200d]/g, '');
    expect(revealed(text)).not.toMatch(/[^\P{C}\t\n]/u);
    const read = (_all, short, long) => String.fromCodePoint(Number.parseInt(short ?? long, 16));
    expect(revealed(text).replace(/\\u(?:(\w{4})|\{(\w+)\})/g, read)).toBe(text);
  });
  fc.assert(property, { seed: Number(process.env.HQ_TEST_SEED ?? 20_261_225) });
});

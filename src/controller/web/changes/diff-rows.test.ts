import { expect, test } from 'bun:test';
import fc from 'fast-check';
import { parseHunks, sideBySide } from './diff-rows.ts';

test('each column of any hunk is that version of the file, in order and numbered from its start', () => {
  const line = fc.tuple(fc.constantFrom('+', '-', ' '), fc.constantFrom('a', '', '@@ -1 +1 @@', '-- b'));
  const property = fc.property(fc.array(line), (lines) => {
    const [, ...rows] = sideBySide(
      parseHunks(`@@ -10,3 +20,4 @@\n${lines.map((each) => `${each.join('')}\n`).join('')}`),
    );
    const version = (absent, start) =>
      lines.filter(([sign]) => sign !== absent).map(([, text], at) => [start + at, text]);
    expect(rows.flatMap(([old]) => (old ? [[old.oldNumber, old.text]] : []))).toEqual(version('+', 10));
    expect(rows.flatMap(([, now]) => (now ? [[now.number, now.text]] : []))).toEqual(version('-', 20));
  });
  fc.assert(property, { seed: Number(process.env.HQ_TEST_SEED ?? 1) });
});

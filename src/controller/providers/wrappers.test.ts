import { expect, test } from 'bun:test';
import fc from 'fast-check';
import { WRAPPINGS } from '../../../test/support/wrappings.ts';
import { withoutWrappers } from './wrappers.ts';

test('a person’s words come back from any wrapping, and unwrapped ones are never changed', () => {
  const pieces = [
    'Fix',
    '世界',
    '\n',
    '<div>x</div>',
    '<terminal>x</terminal>',
    'see <ide_selection>',
    '# Title',
    '</x>',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((parts) => `${parts.join(' ')}.`.trim());
  fc.assert(
    fc.property(text, fc.constantFrom(...WRAPPINGS), (words, wrap) => {
      expect([withoutWrappers(` ${words}\n`), withoutWrappers(wrap(words))]).toEqual([` ${words}\n`, words]);
    }),
    { seed: Number(process.env.HQ_TEST_SEED ?? 1) },
  );
});

import { expect, test } from 'bun:test';
import { age, ago, shortDuration } from './time.ts';

test('a duration is rounded down to its largest unit', () => {
  const lengths = [59_999, 60_000, 3_599_999, 3_600_000, 86_400_000 * 400];
  expect(lengths.map(shortDuration)).toEqual(['', '1m', '59m', '1h', '400d']);
});

test('a time within the last minute, or in the future, is now', () => {
  expect([age(0, 59_999), ago(0, 59_999), ago(120_000, 0)]).toEqual(['now', 'now', 'now']);
  expect([age(0, 120_000), ago(0, 120_000)]).toEqual(['2m', '2m ago']);
});

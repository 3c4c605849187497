import { expect, test } from 'bun:test';
import { keyOf } from './projects.ts';

test('a project’s key is made from the NFC form of its path on macOS, and from the path as it is elsewhere', () => {
  const paths = ['/a/Cafe\u0301', '/a/Caf\u00e9'];
  expect(paths.map((path) => keyOf(path, 'darwin'))).toEqual(['-a-Caf-', '-a-Caf-']);
  expect(paths.map((path) => keyOf(path, 'linux'))).toEqual(['-a-Cafe-', '-a-Caf-']);
});

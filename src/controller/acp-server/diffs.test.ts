import { expect, test } from 'bun:test';
import { diffsOfItem } from './diffs.ts';

const diffsOf = (text, ...files) =>
  diffsOfItem(
    text,
    files.map(([path, added, removed]) => ({ path, added, removed })),
    (path) => `/w/${path}`,
  ).map(({ path, oldText, newText }) => [path, oldText, newText]);

test('each hunk of each file is a diff of its own', () => {
  const edited = 'a\n@@ -1,2 +1,2 @@\n b\n-old\n+new\n@@ -9 +9 @@\n-end\n\\ No newline at end of file\n+end\n';
  expect(diffsOf(`${edited}\nb\n@@ -0,0 +1,1 @@\n+@@ -1 +1 @@\n`, ['a', 2, 2], ['b', 1, 0])).toEqual([
    ['/w/a', 'b\nold\n', 'b\nnew\n'],
    ['/w/a', 'end', 'end\n'],
    ['/w/b', null, '@@ -1 +1 @@\n'],
  ]);
});

test("Claude Code's new file is taken whole, even if it looks like a diff, and its edit needs no header", () => {
  expect(diffsOf('list\n- one\n+ two\n', ['list', 2, 0])).toEqual([['/w/list', null, '- one\n+ two\n']]);
  expect(diffsOf('list\n one\n+two', ['list', 1, 0])).toEqual([['/w/list', 'one\n', 'one\ntwo\n']]);
});

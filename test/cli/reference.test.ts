import { expect, test } from 'bun:test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROGRAM } from '../../src/cli/commands/index.ts';
import { renderReference } from '../../src/cli/framework/reference.ts';

const PAGE = join(import.meta.dir, '../../docs/reference/cli.md');
const MARKER = '<!-- The rest is generated. To update it: HQ_UPDATE_DOCS=1 bun test test/cli/reference.test.ts -->\n\n';

test('the reference page lists the commands as they are declared', () => {
  const [written] = readFileSync(PAGE, 'utf8').split(MARKER);
  const expected = written + MARKER + renderReference(PROGRAM);
  if (process.env.HQ_UPDATE_DOCS) writeFileSync(PAGE, expected);
  expect(readFileSync(PAGE, 'utf8')).toBe(expected);
});

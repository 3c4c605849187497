import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { REPOSITORY } from '../support/world.ts';

const SOURCE = join(REPOSITORY, 'src');
const ROWS = [
  ['contracts'],
  ['platform'],
  ['store', 'locks'],
  ['events', 'providers', 'client'],
  ['actions'],
  ['catalog', 'sessions', 'plans', 'worktrees'],
  ['collaboration', 'snapshots', 'retention', 'host'],
  ['runtime'],
  ['testing', 'gateway', 'hub', 'connector', 'web'],
  ['cli', 'index.ts'],
];

const files = [...new Bun.Glob('**/*.{ts,tsx}').scanSync(SOURCE)].map((path) => ({
  path,
  text: readFileSync(join(SOURCE, path), 'utf8'),
}));
const folderOf = (path) => path.split('/')[0];
const rowOf = (path) => ROWS.findIndex((row) => row.includes(folderOf(path)));

async function bundle(entry, options) {
  const { metafile } = await Bun.build({
    entrypoints: [join(SOURCE, entry)],
    metafile: true,
    external: ['better-sqlite3'],
    ...options,
  });
  return Object.keys(metafile.inputs).join('\n');
}

test('a folder imports only from the rows below its own', () => {
  expect(files.filter(({ path }) => rowOf(path) === -1)).toEqual([]);
  const upward = files.flatMap(({ path, text }) =>
    [...text.matchAll(/(?:from |import\()'(\.[^']+)'/g)]
      .map(([, specifier]) => relative(SOURCE, join(SOURCE, dirname(path), specifier)))
      .filter((target) => folderOf(target) !== folderOf(path) && rowOf(target) >= rowOf(path))
      .map((target) => `${path} imports ${target}`),
  );
  expect(upward).toEqual([]);
});

test('the ledger and the runtime never name a provider', () => {
  const naming = files.filter(
    ({ path, text }) =>
      /^(actions|sessions|collaboration|events|runtime|client)\//.test(path) && /^[^*\n]*'(claude|codex)'/m.test(text),
  );
  expect(naming.map(({ path }) => path)).toEqual([]);
});

test.each(['contracts/index.ts', 'client/sdk/client.ts'])('%s bundles for a browser', async (entry) => {
  expect(await bundle(entry, { target: 'browser' })).not.toMatch(/node:|platform\/(?!async)/);
});

test.each([
  'cli/commands/run.ts',
  'cli/commands/read.ts',
  'runtime/store-worker.ts',
  'providers/claude/transcripts/worker.ts',
])('%s loads neither zod nor the controller', async (entry) => {
  const inputs = await bundle(entry, { target: 'bun' });
  expect(inputs).toContain(entry);
  expect(inputs).not.toMatch(/node_modules\/zod|runtime\/create/);
});

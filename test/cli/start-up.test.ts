// What a command loads before it does anything decides how fast it starts.
import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const SOURCE = join(import.meta.dir, '../../src');
const transpiler = new Bun.Transpiler({ loader: 'ts' });

/** The files and packages that importing a file loads at once. Types, macros and `import()` are left out. */
function loadedBy(path, loaded = new Set()) {
  if (loaded.has(path)) return loaded;
  loaded.add(path);
  if (!path.endsWith('.ts')) return loaded;
  const text = readFileSync(join(SOURCE, path), 'utf8').replace(/^import .* with \{ type: 'macro' \};$/gm, '');
  for (const { kind, path: specifier } of transpiler.scanImports(text)) {
    if (kind !== 'import-statement') continue;
    loadedBy(specifier.startsWith('.') ? relative(SOURCE, join(SOURCE, dirname(path), specifier)) : specifier, loaded);
  }
  return loaded;
}

const loads = (path, pattern) => [...loadedBy(path)].filter((each) => pattern.test(each));

test('only serving, diagnosis and offline administration load zod or the controller', () => {
  const files = [...new Bun.Glob('cli/**/*.ts').scanSync(SOURCE)].filter((path) => !path.endsWith('.test.ts'));
  const heavy = files.filter(
    (path) => loads(path, /^zod$|^controller\/(core|features|providers|runtime)\//).length > 0,
  );
  expect(
    heavy
      .map((path) => path.replace('cli/commands/', ''))
      .filter((path) => !path.startsWith('hub/'))
      .sort(),
  ).toEqual([
    'api/manifest.ts',
    'controller/acp-agents.ts',
    'controller/doctor.ts',
    'controller/serve.ts',
    'plan/files.ts',
    'protocol/acp-serve.ts',
    'protocol/mcp-serve.ts',
    'snapshot/snapshot.ts',
  ]);
});

test.each(['cli/main.ts', 'cli/commands/controller/status.ts'])(
  '%s loads no package, no SDK handle and no display',
  (path) => {
    expect(loads(path, /^(?!node:)[^.]*$|client\/sdk\/|cli\/terminal\//)).toEqual([]);
    expect(loads(path, /framework\/output\.ts/)).toHaveLength(1);
  },
);

// Builds the Node package into dist/node and dist/types and, unless given --package, the executable dist/jg-agent-hq.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { version } from './package.json';
import { recordProfiles } from './src/packaging/bytecode-profile.ts';
import { noticesFor } from './src/packaging/notices.ts';
import { buildPage } from './src/shared/http/pages/build.ts';
import { WORKERS } from './src/shared/node/build.ts';

export const DIST: string = join(import.meta.dir, 'dist');
export const NOTICES: string = join(DIST, 'THIRD-PARTY-NOTICES.txt');
const [DASHBOARD, HUB] = await Promise.all([buildPage('dashboard'), buildPage('hub')]);
/** Every source file that has gone into a bundle. */
const inputs = new Set([...DASHBOARD.inputs, ...HUB.inputs]);
/** Most code runs a few times a turn. Compiling that costs more memory, and more of the agents' processor, than it saves. */
const JIT_RELUCTANCE = 64;
const ENTRIES = {
  main: 'cli/main.ts',
  ...WORKERS,
  index: 'index.ts',
  contracts: 'controller/contracts/index.ts',
  testing: 'testing/index.ts',
  gateway: 'controller/gateway/index.ts',
  http: 'controller/client/http/index.ts',
};

/**
 * Bun names each output after its entry's path. These one-line entries put all outputs side by side, so that any chunk
 * finds the workers and the CLI next to itself.
 */
async function writeEntries(directory: string): Promise<void> {
  await mkdir(directory, { recursive: true });
  for (const [name, source] of Object.entries(ENTRIES)) {
    await writeFile(
      join(directory, `${name}.ts`),
      `export * from ${JSON.stringify(join(import.meta.dir, 'src', source))};\n`,
    );
  }
}

async function bundle(
  form: 'package' | 'executable',
  entries: string[],
  options: Partial<Bun.BuildConfig>,
): Promise<void> {
  const root = join(DIST, 'entries');
  await writeEntries(root);
  const entrypoints = entries.map((name) => join(root, `${name}.ts`));
  const define = {
    HQ_BUILD: JSON.stringify({ form, version }),
    HQ_DASHBOARD_PAGE: JSON.stringify(DASHBOARD.files),
    HQ_HUB_PAGE: JSON.stringify(HUB.files),
  };
  const config = { entrypoints, root, define, format: 'esm', splitting: true, metafile: true, ...options };
  const { metafile } = await Bun.build(config as Bun.BuildConfig);
  for (const path of Object.keys(metafile?.inputs ?? {})) inputs.add(path);
  await rm(root, { recursive: true });
}

async function buildPackage(): Promise<void> {
  await Promise.all(['node', 'types'].map((name) => rm(join(DIST, name), { recursive: true, force: true })));
  const external = [
    'zod',
    'ws',
    'ajv',
    'ajv-formats',
    'picomatch',
    'shell-quote',
    'yaml',
    '@noble/ciphers',
    'markdown-it',
    '@photostructure/sqlite',
    'better-sqlite3',
    'bun:sqlite',
    'bun:ffi',
    'koffi',
  ];
  const common = { target: 'node', outdir: join(DIST, 'node'), external } as const;
  const entries = Object.keys(ENTRIES).filter((name) => !(name in WORKERS));
  await bundle('package', entries, { ...common, naming: { chunk: 'chunk-[hash].js' } });
  // A worker shares no module with its parent, and starts sooner from one file.
  await bundle('package', Object.keys(WORKERS), { ...common, splitting: false });
  await Bun.$`${join(import.meta.dir, 'node_modules/.bin/tsc')} -p ${import.meta.dir}`;
}

/** What `buildAll` recorded of the executable for this machine. It orders the bytecode for every platform. */
let bytecodeOrder: string[] | null = null;

export async function buildExecutable(compile: Bun.CompileBuildOptions): Promise<void> {
  await bundle('executable', ['main', ...Object.keys(WORKERS)], {
    target: 'bun',
    minify: true,
    bytecode: true,
    external: ['@photostructure/sqlite', 'better-sqlite3', 'koffi'],
    // Otherwise the executable would load the .env, and run the bunfig.toml preloads, of any folder that it starts in.
    compile: { ...compile, bytecodeOrder, autoloadDotenv: false, autoloadBunfig: false, jitPolicy: JIT_RELUCTANCE },
  });
}

export async function buildAll(hasExecutable: boolean = true): Promise<void> {
  await buildPackage();
  if (hasExecutable) {
    const outfile = join(DIST, 'jg-agent-hq');
    await buildExecutable({ outfile });
    bytecodeOrder = await recordProfiles(outfile, join(DIST, 'profiles'));
    await buildExecutable({ outfile });
  }
  await writeFile(NOTICES, noticesFor(inputs));
}

if (import.meta.main) await buildAll(!process.argv.includes('--package'));

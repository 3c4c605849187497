// The import rules of docs/internals/architecture.md. Type imports count as imports.
import { expect, test } from 'bun:test';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { REPOSITORY } from '../support/world.ts';

const SOURCE = join(REPOSITORY, 'src');
const files = [...new Bun.Glob('**/*.{ts,tsx}').scanSync(SOURCE)]
  .filter((path) => !path.endsWith('.test.ts'))
  .map((path) => {
    const text = readFileSync(join(SOURCE, path), 'utf8');
    const specifiers = [...text.matchAll(/(?:from |import |import\()'(\.[^']+)'/g)];
    return { path, text, imports: specifiers.map(([, specifier]) => join(dirname(path), specifier)) };
  });

const SERVER_SHARED = ['shared/base/', 'shared/node/'];
const CLIENTS = ['controller/contracts/', 'controller/client/', 'hub/contracts/', 'hub/client/'];
const CONTROLLER_BELOW_CORE = [...SERVER_SHARED, 'controller/{contracts,system,providers}/'];
const CORE_ENTRIES = 'controller/core/{index,store}.ts';
const FEATURE_ENTRIES = 'controller/features/*/{index,store}.ts';
const controllerFeature = (...others) => [
  ...CONTROLLER_BELOW_CORE,
  CORE_ENTRIES,
  ...others.map((name) => `controller/features/${name}/{index,store}.ts`),
];
const hubFeature = (...others) => [
  ...SERVER_SHARED,
  'hub/contracts/',
  'hub/core/index.ts',
  ...others.map((name) => `hub/features/${name}/index.ts`),
];

/** For each folder, what it may import besides itself. */
const ALLOWED = {
  'shared/base/': [],
  'shared/node/': ['shared/base/'],
  'shared/http/': SERVER_SHARED,
  'shared/ui/': ['shared/base/'],

  'controller/contracts/': ['shared/base/'],
  'controller/system/': [...SERVER_SHARED, 'controller/contracts/'],
  'controller/client/': [...SERVER_SHARED, 'controller/{contracts,system}/'],
  'controller/providers/': [...SERVER_SHARED, 'controller/{contracts,system}/'],
  'controller/core/': CONTROLLER_BELOW_CORE,
  'controller/features/browser-actions/': controllerFeature(),
  'controller/features/catalog/': controllerFeature(),
  'controller/features/history/': controllerFeature(),
  'controller/features/plans/': controllerFeature(),
  'controller/features/program-tools/': controllerFeature(),
  'controller/features/retention/': controllerFeature(),
  'controller/features/snapshots/': controllerFeature('plans', 'tasks'),
  'controller/features/tasks/': controllerFeature('history', 'plans', 'worktrees'),
  'controller/features/uploads/': controllerFeature(),
  'controller/features/worktrees/': controllerFeature('config', 'history'),
  'controller/features/config/': controllerFeature(),
  'controller/features/inbox/': controllerFeature(),
  'controller/features/accounts/': controllerFeature(),
  'controller/features/costs/': controllerFeature(),
  'controller/features/notifications/': controllerFeature('config'),
  'controller/features/jobs/': [
    ...controllerFeature('config', 'history', 'notifications', 'worktrees'),
    'controller/client/',
  ],
  'controller/features/schedules/': controllerFeature('jobs', 'notifications'),
  'controller/features/handoffs/': controllerFeature('history', 'worktrees'),
  'controller/runtime/': [...CONTROLLER_BELOW_CORE, CORE_ENTRIES, FEATURE_ENTRIES],
  'controller/acp-server/': [...SERVER_SHARED, 'controller/{contracts,client}/'],
  'controller/mcp-server/': [...SERVER_SHARED, 'controller/{contracts,system,client}/'],
  'controller/entries/': [
    'controller/{system,providers,runtime,gateway,dashboard-server}/',
    'controller/{acp-server,mcp-server}/index.ts',
    FEATURE_ENTRIES,
  ],
  'controller/gateway/': [...SERVER_SHARED, 'shared/http/', 'controller/{contracts,system,client}/'],
  'controller/dashboard-server/': [...SERVER_SHARED, 'shared/http/', 'controller/{contracts,system,client,gateway}/'],
  'controller/web/': ['shared/{base,ui}/', 'controller/contracts/', 'controller/client/{http,sdk}/'],

  'hub/contracts/': ['shared/base/'],
  'hub/client/': ['shared/base/', 'hub/contracts/'],
  'hub/core/': [...SERVER_SHARED, 'hub/contracts/'],
  'hub/features/accounts/': hubFeature('projects'),
  'hub/features/agents/': hubFeature(),
  'hub/features/conversations/': hubFeature('agents'),
  'hub/features/projects/': hubFeature(),
  'hub/server/': [...hubFeature('*'), 'shared/http/'],
  'hub/entries/': ['hub/{core,server,features/*}/index.ts'],
  'hub/web/': ['shared/{base,ui}/', 'hub/{contracts,client}/'],

  'connector/': [...SERVER_SHARED, ...CLIENTS],
  'cli/': [...SERVER_SHARED, ...CLIENTS, 'connector/', '{controller,hub}/entries/'],
  'testing/': [
    ...SERVER_SHARED,
    'controller/{contracts,client,system,providers,runtime}/',
    'controller/dashboard-server/control.ts',
  ],
  'packaging/': ['../{build.ts,package.json}'],
  'index.ts': [...SERVER_SHARED, 'controller/{contracts,client,system,providers,runtime}/', FEATURE_ENTRIES],
};

const matches = (pattern, path) => new Bun.Glob(pattern.endsWith('/') ? `${pattern}**` : pattern).match(path);
const folderOf = (path) => Object.keys(ALLOWED).find((folder) => matches(folder, path));

/** One circle of the graph, or undefined when it has none. */
function findCircle(edges) {
  const finished = new Set();
  const visit = (node, trail) => {
    if (trail.includes(node)) return [...trail.slice(trail.indexOf(node)), node];
    if (finished.has(node)) return undefined;
    for (const next of edges.get(node) ?? []) {
      const circle = visit(next, [...trail, node]);
      if (circle) return circle;
    }
    finished.add(node);
    return undefined;
  };
  return [...edges.keys()].map((node) => visit(node, [])).find(Boolean);
}

async function bundledFiles(entry, options) {
  const { metafile } = await Bun.build({
    entrypoints: [join(SOURCE, entry)],
    metafile: true,
    external: ['@photostructure/sqlite', 'better-sqlite3', 'koffi'],
    ...options,
  });
  return Object.keys(metafile.inputs).join('\n');
}

test('every file is under a rule, and every rule matches a file', () => {
  expect(files.filter(({ path }) => !folderOf(path)).map(({ path }) => path)).toEqual([]);
  const patterns = [...new Set(Object.entries(ALLOWED).flat(2))].filter((pattern) => !pattern.startsWith('../'));
  expect(patterns.filter((pattern) => !files.some(({ path }) => matches(pattern, path)))).toEqual([]);
});

test('a folder imports only what its rule allows', () => {
  const forbidden = files.flatMap(({ path, imports }) => {
    const allowed = [folderOf(path), ...ALLOWED[folderOf(path)]];
    const isAllowed = (target) => allowed.some((pattern) => matches(pattern, target));
    return imports.filter((target) => !isAllowed(target)).map((target) => `${path} imports ${target}`);
  });
  expect(forbidden).toEqual([]);
});

test('no files and no folders import each other in a circle', () => {
  expect(findCircle(new Map(files.map(({ path, imports }) => [path, imports])))).toBeUndefined();
  const byFolder = Map.groupBy(files, ({ path }) => folderOf(path));
  const edges = [...byFolder].map(([folder, members]) => [
    folder,
    new Set(members.flatMap(({ imports }) => imports.map(folderOf)).filter((other) => other !== folder)),
  ]);
  expect(findCircle(new Map(edges))).toBeUndefined();
});

test("each feature's index.ts opens by saying what the feature is for", () => {
  const features = Object.keys(ALLOWED).filter((folder) => folder.includes('/features/'));
  const isExplained = (path) => existsSync(path) && readFileSync(path, 'utf8').startsWith('// ');
  expect(features.filter((folder) => !isExplained(join(SOURCE, folder, 'index.ts')))).toEqual([]);
});

test("only the folder that creates one of the controller's tables names it", () => {
  const ownerOf = (path) => path.match(/^controller\/(?:core|features|providers)\/[\w-]+\//)?.[0] ?? path;
  const controller = files.filter(({ path }) => path.startsWith('controller/'));
  const creation = /(?:TABLE (?:IF NOT EXISTS )?|\btable\(')(hq_\w+)/g;
  const owners = new Map(
    controller.flatMap(({ path, text }) => [...text.matchAll(creation)].map(([, table]) => [table, ownerOf(path)])),
  );
  expect([...owners.keys()]).toEqual(expect.arrayContaining(['hq_action', 'hq_event', 'hq_request', 'hq_schema']));
  const foreign = files.flatMap(({ path, text }) =>
    (text.match(/\bhq_\w+/g) ?? [])
      .filter((name) => owners.has(name) && owners.get(name) !== ownerOf(path))
      .map((name) => `${path} names ${name}`),
  );
  expect(foreign).toEqual([]);
});

test('the core, the features, the runtime and the client never name a provider', () => {
  const naming = files.filter(
    ({ path, text }) =>
      matches('controller/{core,features,runtime,client}/', path) && /^[^*\n]*'(claude|codex)'/m.test(text),
  );
  expect(naming.map(({ path }) => path)).toEqual([]);
});

test.each(['controller/contracts/index.ts', 'controller/client/http/index.ts'])(
  '%s bundles for a browser',
  async (entry) => {
    expect(await bundledFiles(entry, { target: 'browser' })).not.toMatch(/node:|shared\/node|controller\/system/);
  },
);

test.each([
  'cli/commands/turn/run.ts',
  'cli/commands/api/read.ts',
  'controller/runtime/store-worker.ts',
  'controller/providers/claude/transcripts/worker.ts',
])('%s loads neither zod nor the controller', async (entry) => {
  const inputs = await bundledFiles(entry, { target: 'bun' });
  expect(inputs).toContain(entry);
  expect(inputs).not.toMatch(/node_modules\/zod|runtime\/create/);
});

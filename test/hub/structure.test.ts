import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HUB_ROUTES, ROUTES_BY_FEATURE } from '../../src/hub/contracts/index.ts';
import { buildPage } from '../../src/shared/http/pages/build.ts';
import { REPOSITORY } from '../support/world.ts';

const HUB = join(REPOSITORY, 'src/hub');

/** The folder that owns each table. Any other folder reaches the table through its owner's index.ts. */
const TABLES = {
  core: [
    'hub_migrations',
    'hub_state',
    'users',
    'devices',
    'projects',
    'project_members',
    'sessions',
    'session_member_visibility',
    'session_readers',
    'events',
    'receipts',
    'tickets',
  ],
  'features/accounts': ['account_links', 'device_grants', 'email_codes', 'rate_counters'],
  'features/projects': ['invitations', 'project_audit'],
  'features/conversations': ['mentions'],
  'features/agents': ['runtimes', 'agent_requests'],
};

/** These define the schema and copy the whole database, so they name every table. */
const SCHEMA_FILES = ['core/database/migrations.ts', 'core/database/backup.ts'];

const read = (path) => readFileSync(join(HUB, path), 'utf8');

/** Whether code names a table to the query builder, as `'users'`, `'users.id'` or `'users as u'`, or in raw SQL. */
function namesTable(source, table) {
  const code = source.replace(/^\s*(\/\/|\/?\*).*$/gm, '').replace(/IFeature<'\w+'>/g, '');
  const quoted = `['"\`]${table}(\\.\\w+| as \\w+)?['"\`]`;
  const raw = `\\bsql\\b[^\`\\n]*\`[^\`]*\\b(from|join|into|update)\\s+${table}\\b`;
  return new RegExp(`${quoted}|${raw}`, 'i').test(code);
}

test('every table has one owner', () => {
  const created = read('core/database/migrations.ts').matchAll(/CREATE (?:TABLE|VIEW) (?:IF NOT EXISTS )?(\w+)/g);
  expect(Object.values(TABLES).flat().sort()).toEqual([...created].map(([, table]) => table).sort());
});

test("only a table's owner names it in a query", () => {
  const paths = [...new Bun.Glob('{core,features,server,entries}/**/*.ts').scanSync(HUB)];
  const sources = paths.filter((path) => !SCHEMA_FILES.includes(path)).map((path) => [path, read(path)]);
  for (const [owner, tables] of Object.entries(TABLES)) {
    for (const table of tables.filter((each) => each !== 'hub_migrations')) {
      const users = sources
        .filter(([, source]) => namesTable(source, table))
        .map(([path]) => (path.startsWith(`${owner}/`) ? owner : path));
      expect([table, ...new Set(users)]).toEqual([table, owner]);
    }
  }
});

test('no two routes share a name, or a method and a path', () => {
  const names = Object.values(ROUTES_BY_FEATURE).flatMap((routes) => Object.keys(routes));
  const endpoints = Object.values(HUB_ROUTES).map(({ method, path }) => `${method} ${path.replace(/:\w+/g, ':')}`);
  expect([new Set(names).size, new Set(endpoints).size]).toEqual([names.length, names.length]);
});

test.each(['hub', 'dashboard'])('the %s page is bundled without zod', async (page) => {
  const { inputs } = await buildPage(page);
  expect(inputs).toContainEqual(expect.stringContaining('node_modules/preact/'));
  expect(inputs.filter((path) => path.includes('node_modules/zod/'))).toEqual([]);
});

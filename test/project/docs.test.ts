import { expect, test } from 'bun:test';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  ActionCommandSchema,
  COLLABORATION_COMMANDS,
  COMMANDS,
  ERROR_CODE_KINDS,
  PLAN_COMMANDS,
} from 'jg-agent-hq/contracts';
import { fakeWorld } from '../support/fake-provider.ts';
import { createWorld, FORMS, launch, NODE, REPOSITORY } from '../support/world.ts';

const PAGES = ['README.md', 'CHANGELOG.md', ...new Bun.Glob('docs/**/*.md').scanSync(REPOSITORY)].sort();
const HEADINGS = {
  tools: 'Tool | Required fields | Purpose',
};
const read = (page) => readFileSync(join(REPOSITORY, page), 'utf8');
const blocks = (page) =>
  [...read(page).matchAll(/^```(ts|sh)\n(.*?)^```/gms)].map(([, language, code]) => ({ language, code }));

test.each(PAGES.filter((page) => blocks(page).length > 0))('the examples in %s run', async (page) => {
  await using world = await createWorld();
  const options = { cwd: world.workspaceRoot, env: world.env };
  mkdirSync(join(world.workspaceRoot, 'node_modules'));
  symlinkSync(REPOSITORY, join(world.workspaceRoot, 'node_modules/jg-agent-hq'));
  symlinkSync(join(REPOSITORY, 'node_modules/zod'), join(world.workspaceRoot, 'node_modules/zod'));
  symlinkSync(FORMS.executable[0], join(world.root, 'bin/jg-agent-hq'));
  await launch(['git', 'init'], options).finished;
  for (const { language, code } of blocks(page)) {
    writeFileSync(join(world.workspaceRoot, 'example.mts'), code);
    const command = language === 'ts' ? [NODE, 'example.mts'] : ['bash', '-eo', 'pipefail', '-c', code];
    const { status, stdout, stderr } = await launch(command, options).finished;
    expect({ code, status, stderr, hasOutput: stdout !== '' }).toEqual({
      code,
      status: 0,
      stderr: '',
      hasOutput: true,
    });
  }
});

test('the README opens with the first example', () => {
  expect(blocks('README.md')[0].code).toBe(read('examples/first.ts'));
});

test('every link leads to a file, and to a heading that it has', () => {
  for (const page of PAGES) {
    for (const [, path, anchor] of read(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      expect([target, existsSync(join(REPOSITORY, target))]).toEqual([target, true]);
      if (anchor) expect(read(target).toLowerCase().replaceAll(' ', '-')).toContain(`#-${anchor}\n`);
    }
  }
});

test('the error reference has every code with its kind', () => {
  const rows = [...read('docs/reference/errors.md').matchAll(/^\| `(\w+)` \| `(.+?)` \|/gm)].map(([, code, kind]) => [
    code,
    kind,
  ]);
  expect(Object.fromEntries(rows)).toEqual(ERROR_CODE_KINDS);
});

test('the generated tables are those of the contracts', async () => {
  await using world = await fakeWorld();
  await world.create();
  const row = (kind, names, summary) =>
    `| \`${kind}\` | ${names.map((name) => `\`${name}\``).join(', ')} | ${summary} |\n`;
  const namesOf = (fields) =>
    Object.entries(fields).map(([name, schema]) => name + (schema.safeParse(undefined).success ? '?' : ''));
  const commands = (table) =>
    Object.entries(table).map(([kind, { fields, summary }]) => row(kind, namesOf(fields), summary));
  const tables = {
    requests: commands(COMMANDS),
    plan: commands(PLAN_COMMANDS),
    collaboration: commands(COLLABORATION_COMMANDS),
    actions: ActionCommandSchema.options.map(({ shape: { kind, ...fields }, description }) =>
      row(kind.value, namesOf(fields), description),
    ),
    tools: world.fake.context.agentTools.descriptors.map(({ name, inputSchema, description }) =>
      row(name, inputSchema.required ?? [], description.split(/[.:]( |$)/)[0]),
    ),
  };
  const unused = new Set(Object.keys(tables));
  for (const page of PAGES) {
    const expected = read(page).replace(/(<!-- (\w+) -->\n).*?(<!-- \/\2 -->)/gs, (_all, start, name, end) => {
      unused.delete(name);
      const heading = HEADINGS[name] ?? '`kind` | Fields | Purpose';
      return `${start}| ${heading} |\n|---|---|---|\n${tables[name].join('')}${end}`;
    });
    if (process.env.HQ_UPDATE_DOCS) writeFileSync(join(REPOSITORY, page), expected);
    expect(read(page)).toBe(expected);
  }
  expect([...unused]).toEqual([]);
});

import { expect, test } from 'bun:test';
import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  ActionCommandSchema,
  COLLABORATION_COMMANDS,
  COMMANDS,
  ERROR_CODE_KINDS,
  PLAN_COMMANDS,
} from 'jg-agent-hq/contracts';
import { blocksOf, PAGES, readPage as read } from '../support/docs.ts';
import { fakeWorld } from '../support/fake-provider.ts';
import { REPOSITORY } from '../support/world.ts';

const HEADINGS = {
  tools: 'Tool | Required fields | Purpose',
};

test('the README opens with the first example', () => {
  expect(blocksOf('README.md')[0].code).toBe(read('examples/first.ts'));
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

test('every page is listed in the index of the docs', () => {
  const linked = [...read('docs/README.md').matchAll(/\]\(([^)#]+\.md)/g)].map(([, path]) => `docs/${path}`);
  expect(PAGES.filter((page) => page.startsWith('docs/') && page !== 'docs/README.md')).toEqual(
    [...new Set(linked)].sort(),
  );
});

test('a block of commands is marked so that it is run, or calls only scripts of package.json', () => {
  const { scripts } = JSON.parse(read('package.json'));
  const isScript = (line) => Object.hasOwn(scripts, line.match(/^npm (?:run )?([\w:]+)/)?.[1]);
  const isCovered = ({ language, code }) =>
    language === 'console'
      ? code.trimEnd().split('\n').every(isScript)
      : ['sh', 'ts', 'typescript', 'json', 'markdown', 'mermaid', 'nginx', 'text', 'yaml'].includes(language);
  expect(PAGES.flatMap(blocksOf).filter((block) => !isCovered(block))).toEqual([]);
});

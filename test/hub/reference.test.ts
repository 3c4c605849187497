// Keeps the hub's reference in step with its routes. HQ_UPDATE_DOCS=1 rewrites the generated parts.
import { expect, test } from 'bun:test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Validator } from '@seriousme/openapi-schema-validator';
import { HUB_ERROR_STATUSES, NO_CONTENT, ROUTES_BY_FEATURE, successStatus } from '../../src/hub/contracts/index.ts';
import { hubOpenApiDocument } from '../../src/hub/contracts/openapi.ts';
import { REPOSITORY } from '../support/world.ts';

const PAGE = join(REPOSITORY, 'docs/hub/api.md');
const DOCUMENT = join(REPOSITORY, 'docs/hub/openapi.json');
const GENERATED = /(<!-- hub-routes -->\n).*?(<!-- \/hub-routes -->)/s;

/** The fields of an object, or of all the members of a union. One that may be absent has a question mark. */
function fieldsOf(schema) {
  const shapes = (schema.options ?? [schema]).map(({ shape }) => shape);
  const names = [...new Set(shapes.flatMap((shape) => Object.keys(shape)))];
  const isOptional = (name) => shapes.some((shape) => !shape[name] || shape[name].safeParse(undefined).success);
  return names.map((name) => `\`${name}${isOptional(name) ? '?' : ''}\``).join(', ');
}

function rowOf(route) {
  const { method, path, access, summary, input, result } = route;
  const answer = result === NO_CONTENT ? '204' : `${successStatus(route)}: ${fieldsOf(result)}`;
  return `| \`${method} ${path.replace(/:(\w+)_id/g, ':$1')}\` | ${access} | ${summary} | ${fieldsOf(input)} | ${answer} |\n`;
}

function sectionOf([feature, routes]) {
  const heading = `### ${feature[0].toUpperCase()}${feature.slice(1)}`;
  const columns = '| Route | Caller | Purpose | Input | Result |\n|---|---|---|---|---|';
  return `${heading}\n\n${columns}\n${Object.values(routes).map(rowOf).join('')}`;
}

test('the tables of routes are those of the contracts', () => {
  const page = readFileSync(PAGE, 'utf8');
  const tables = Object.entries(ROUTES_BY_FEATURE).map(sectionOf).join('\n');
  expect(page).toMatch(GENERATED);
  const expected = page.replace(GENERATED, (_all, start, end) => start + tables + end);
  if (process.env.HQ_UPDATE_DOCS) writeFileSync(PAGE, expected);
  expect(readFileSync(PAGE, 'utf8')).toBe(expected);
});

test('the OpenAPI document is that of the contracts, and is valid', async () => {
  const text = JSON.stringify(hubOpenApiDocument());
  if (process.env.HQ_UPDATE_DOCS) {
    writeFileSync(DOCUMENT, text);
    await Bun.$`${join(REPOSITORY, 'node_modules/.bin/biome')} format --write ${DOCUMENT}`.quiet();
  }
  const document = JSON.parse(readFileSync(DOCUMENT, 'utf8'));
  expect(document).toEqual(JSON.parse(text));
  expect(await new Validator().validate(document)).toEqual({ valid: true });
});

test('every error code is explained under its status', () => {
  const rows = [...readFileSync(PAGE, 'utf8').matchAll(/^\| (\d{3}) \| (.*?) \|/gm)];
  const listed = rows.flatMap(([, status, codes]) => codes.match(/\w+/g).map((code) => [code, Number(status)]));
  expect(Object.fromEntries(listed)).toEqual(HUB_ERROR_STATUSES);
});

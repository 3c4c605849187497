import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const RUNTIME = `The executable also holds Bun ${Bun.version} (MIT), with JavaScriptCore (LGPL 2) and the other libraries that
https://bun.com/docs/project/license lists. "npm run build" makes it again with the Bun of your choice.`;

function noticeOf(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  return [
    `${name} ${version} (${license})`,
    ...files.map((file) => readFileSync(join(folder, file), 'utf8').trim()),
  ].join('\n\n');
}

/** The licences of the packages that these source files of a bundle come from. */
export function noticesFor(inputs: Iterable<string>): string {
  const folders = new Set([...inputs].flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  return `${[RUNTIME, ...[...folders].sort().map(noticeOf)].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { REPOSITORY } from './world.ts';

export const PAGES = ['README.md', 'CHANGELOG.md', ...new Bun.Glob('docs/**/*.md').scanSync(REPOSITORY)].sort();

export const readPage = (page) => readFileSync(join(REPOSITORY, page), 'utf8');

/** A page's fenced blocks, in order. */
export function blocksOf(page) {
  return [...readPage(page).matchAll(/^(`{3,})(\w*)\n(.*?)^\1$/gms)].map(([, , language, code]) => ({
    language,
    code,
  }));
}

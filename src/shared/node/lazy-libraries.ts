// Parsers that most controllers never use, and that are slow to load. `require` loads each at its first use, and lets
// the code that calls it stay synchronous.

import type MarkdownIt from 'markdown-it';

export function loadYaml(): typeof import('yaml') {
  return require('yaml');
}

export function loadMarkdownIt(): typeof MarkdownIt {
  return require('markdown-it');
}

export function loadUnbash(): typeof import('unbash') {
  return require('unbash');
}

// The file that holds the loopback gateway's bearer token.

import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { checkPrivate, unlessMissing, writePrivateFile } from '../../shared/node/files.ts';

/** Writes a new token, which also signs every page out. */
export function replaceToken(path: string): string {
  const token = randomBytes(32).toString('base64url');
  writePrivateFile(path, `${token}\n`);
  return token;
}

/**
 * Reads the token, creating it if there is none. It is read for each request, so a replacement takes effect at once.
 */
export function readToken(path: string): string {
  const token = unlessMissing((): string => {
    checkPrivate(path, 'file');
    return readFileSync(path, 'utf8').trim();
  });
  return token || replaceToken(path);
}

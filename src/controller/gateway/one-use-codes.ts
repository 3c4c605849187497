// Codes that work once, for a short time. Each is an empty file named by its hash, so one process can make a code and another
// take it, and deleting the file is what uses it up.

import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensurePrivateDirectory, unlessMissing } from '../../shared/node/files.ts';
import { sha256 } from '../../shared/node/hash.ts';

const CODE_MS = 10 * 60_000;

function isFresh(path: string): boolean {
  return Math.abs(Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0)) < CODE_MS;
}

export function saveCode(folder: string, code: string): string {
  ensurePrivateDirectory(folder);
  for (const name of readdirSync(folder)) if (!isFresh(join(folder, name))) rmSync(join(folder, name), { force: true });
  writeFileSync(join(folder, sha256(code)), '', { mode: 0o600 });
  return code;
}

/** Uses a code up, and says whether it was valid. */
export function takeCode(folder: string, code: string): boolean {
  const path = join(folder, sha256(code));
  return isFresh(path) && unlessMissing(() => unlinkSync(path)) !== null;
}

export function saveSignInCode(folder: string): string {
  return saveCode(folder, randomBytes(24).toString('base64url'));
}

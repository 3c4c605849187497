// Installs what the npm scripts need, unless it is there and current. It runs before anything is installed, on any Node.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { installPrograms } from './programs.mjs';

/** `npm ci` refuses a lock that lacks another platform's builds, as the locks of the CLIs do. Linux keeps to the lock too, and macOS to the exact versions that are named. */
const FROM_PARTIAL_LOCK = ['install', process.platform === 'linux' ? '--no-save' : '--no-package-lock'];

async function install(directory, command) {
  const stamp = join(directory, 'node_modules', '.installed-lock');
  const lock = createHash('sha256')
    .update(readFileSync(join(directory, 'package-lock.json')))
    .digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lock) return;
  // The Node that runs npm, since `npm ci` deletes the one in node_modules.
  const { npm_node_execpath: node, npm_execpath: npm } = process.env;
  const child = spawn(node, [npm, ...command, '--include=dev', '--no-audit', '--no-fund', '--prefix', directory], {
    cwd: directory,
    stdio: 'inherit',
  });
  const [status] = await once(child, 'exit');
  if (status === 0) writeFileSync(stamp, lock);
  else process.exitCode = 1;
}

const folder = (path) => fileURLToPath(new URL(path, import.meta.url));
/** A thorough run of the tests drives `acp serve` with acpx, which is one of the rivals. */
const needsRivals =
  process.argv.includes('--rivals') || (process.env.HQ_TEST_ALL && process.argv.includes('--programs'));
await Promise.all([
  install(folder('..'), ['ci']),
  process.argv.includes('--clis') && install(folder('native'), FROM_PARTIAL_LOCK),
  // Only its types are read, so the copy of the CLI that it would bring is left out.
  process.argv.includes('--clis') && install(folder('native/types'), [...FROM_PARTIAL_LOCK, '--omit=optional']),
  needsRivals && install(folder('bench/rivals'), FROM_PARTIAL_LOCK),
]);

if (process.argv.includes('--programs') && !process.exitCode)
  installPrograms({ needsPostgres: process.argv.includes('--postgres') });

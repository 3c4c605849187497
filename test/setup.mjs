// Installs what the npm scripts need, unless it is there and current. It runs before anything is installed, on any Node.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** `npm ci` refuses a lock that lacks another platform's builds, as the locks of the CLIs do. Linux keeps to the lock too, and macOS to the exact versions that are named. */
const FROM_PARTIAL_LOCK = ['install', process.platform === 'linux' ? '--no-save' : '--no-package-lock'];

function install(directory, command) {
  const stamp = join(directory, 'node_modules', '.installed-lock');
  const lock = createHash('sha256')
    .update(readFileSync(join(directory, 'package-lock.json')))
    .digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lock) return;
  // The Node that runs npm, since `npm ci` deletes the one in node_modules.
  const { npm_node_execpath: node, npm_execpath: npm } = process.env;
  execFileSync(node, [npm, ...command, '--include=dev', '--no-audit', '--no-fund', '--prefix', directory], {
    cwd: directory,
    stdio: 'inherit',
  });
  writeFileSync(stamp, lock);
}

install(fileURLToPath(new URL('..', import.meta.url)), ['ci']);
if (process.argv.includes('--clis')) install(fileURLToPath(new URL('native', import.meta.url)), FROM_PARTIAL_LOCK);
if (process.argv.includes('--rivals'))
  install(fileURLToPath(new URL('bench/rivals', import.meta.url)), FROM_PARTIAL_LOCK);

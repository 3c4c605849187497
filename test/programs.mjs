// The programs that the tests run besides the CLIs, and how to install those that are missing.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

/** Each program, with the name of its package in apt. */
const TOOLS = {
  curl: 'curl',
  jq: 'jq',
  uuidgen: 'uuid-runtime',
  pgrep: 'procps',
  perl: 'perl',
  python3: 'python3',
  openssl: 'openssl',
  gh: 'gh',
};
/** Claude Code's sandbox needs these on Linux. */
const LINUX_TOOLS = { bwrap: 'bubblewrap', socat: 'socat' };

function onPath(name) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** Chromium's engine without its windows, which draws the same pages with less processor time. */
const HEADLESS_SHELL = 'chromium-headless-shell';

function installedChromium() {
  const named =
    process.env.CHROMIUM_PATH ??
    [HEADLESS_SHELL, 'chromium', 'chromium-browser', 'google-chrome'].map(onPath).find(Boolean);
  if (named) return named;
  const onMac = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
  return [onMac, require('playwright-core').chromium.executablePath()].find((path) => existsSync(path));
}

/** `CHROMIUM_PATH`, or a Chromium or Chrome that is installed. */
export function findChromium() {
  const found = installedChromium();
  if (!found)
    throw new Error('The pages are tested in Chromium. Run "npm test", which installs it, or set CHROMIUM_PATH.');
  return found;
}

function run(command, ...args) {
  if (spawnSync(command, args, { stdio: ['inherit', 'ignore', 'inherit'] }).status !== 0)
    throw new Error(`"${[command, ...args].join(' ')}" failed.`);
}

function aptGet(...args) {
  const command = ['env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args];
  run(...(process.getuid() === 0 ? command : ['sudo', ...command]));
}

function hasPostgres() {
  const versions = existsSync('/usr/lib/postgresql') ? readdirSync('/usr/lib/postgresql') : [];
  return Boolean(onPath('initdb')) || versions.some((each) => existsSync(`/usr/lib/postgresql/${each}/bin/initdb`));
}

const UNPACKED_NGINX = join(dirname(require.resolve('../package.json')), 'node_modules/.cache/nginx');

export function findNginx() {
  return [onPath('nginx'), '/usr/sbin/nginx', join(UNPACKED_NGINX, 'usr/sbin/nginx')].find(
    (path) => path && existsSync(path),
  );
}

/** Unpacks apt's nginx into the clone, since installing it would start a server on port 80. */
function unpackNginx() {
  mkdirSync(UNPACKED_NGINX, { recursive: true });
  const unpack = () =>
    run('sh', '-c', 'cd "$0" && apt-get -qq download nginx && dpkg-deb -x nginx_*.deb .', UNPACKED_NGINX);
  try {
    unpack();
  } catch {
    aptGet('update');
    unpack();
  }
}

/** Uses apt where there is one. Chromium otherwise comes from Playwright, as it does on Ubuntu, whose own is a snap. */
export function installPrograms({ needsPostgres }) {
  const tools = Object.entries({ ...TOOLS, ...(process.platform === 'linux' && LINUX_TOOLS) });
  const missing = tools.filter(([program]) => !onPath(program)).map(([, name]) => name);
  if (needsPostgres && !hasPostgres()) missing.push('postgresql');
  if (onPath('apt-get') && (missing.length > 0 || !installedChromium())) {
    aptGet('update');
    const browser = [HEADLESS_SHELL, 'chromium'].find((name) =>
      String(spawnSync('apt-cache', ['show', name]).stdout)
        .split('\n')
        .includes(`Package: ${name}`),
    );
    const packages = browser && !installedChromium() ? [...missing, browser] : missing;
    console.log(`Installing with apt: ${packages.join(', ')}`);
    aptGet('install', '--no-install-recommends', ...packages);
  } else if (missing.length > 0) {
    throw new Error(`The tests need these, which your package manager has: ${missing.join(', ')}.`);
  }
  if (!findNginx() && onPath('apt-get')) unpackNginx();
  if (installedChromium()) return;
  const playwright = join(dirname(require.resolve('playwright-core/package.json')), 'cli.js');
  run(process.execPath, playwright, 'install', '--with-deps', '--no-shell', 'chromium');
}

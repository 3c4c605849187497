// The time and the disk space of `npm install` of the tarball, with an empty cache. Arguments are passed on to npm.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { $ } from 'bun';
import { NODE, REPOSITORY } from '../support/world.ts';
import { summarize, timed } from './measure.ts';

const ROUNDS = 5;
const NPM = process.env.npm_execpath ?? Bun.which('npm');

const scratch = mkdtempSync(join(tmpdir(), 'hq-install-'));

/** Installs the tarball in a new project, and gives the seconds that it took and the megabytes that it left. */
async function install(node, tarball) {
  const folder = mkdtempSync(join(scratch, 'project-'));
  writeFileSync(join(folder, 'package.json'), '{}');
  // An install script runs the `node` on the PATH.
  mkdirSync(join(folder, 'bin'));
  symlinkSync(node, join(folder, 'bin/node'));
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|userconfig))/.test(name));
  const env = { ...Object.fromEntries(inherited), PATH: `${join(folder, 'bin')}${delimiter}${process.env.PATH}` };
  const flags = ['--no-audit', '--no-fund', `--cache=${join(folder, 'cache')}`, ...process.argv.slice(2)];
  const ms = await timed(() => $`${node} ${NPM} install ${flags} ${tarball}`.cwd(folder).env(env).quiet());
  const kibibytes = Number.parseInt(await $`du -sk node_modules`.cwd(folder).text(), 10);
  rmSync(folder, { recursive: true });
  return { seconds: ms / 1000, megabytes: Math.round(kibibytes / 976.6) };
}

try {
  const packed = await $`${NODE} ${NPM} pack --silent --ignore-scripts --pack-destination ${scratch}`
    .cwd(REPOSITORY)
    .text();
  for (const node of new Set([NODE, process.env.npm_node_execpath ?? NODE])) {
    const rounds = [];
    while (rounds.length < ROUNDS) rounds.push(await install(node, join(scratch, packed.trim())));
    const version = (await $`${node} --version`.text()).trim();
    const time = summarize(
      rounds.map(({ seconds }) => seconds),
      's',
    );
    console.log(`npm install on Node ${version}: ${time}, ${rounds[0].megabytes} MB`);
  }
} finally {
  rmSync(scratch, { recursive: true });
}

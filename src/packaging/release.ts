// Fills `dist/release/` with an archive for each platform, the npm tarball and their checksums.
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { $ } from 'bun';
import { buildAll, buildExecutable, DIST, NOTICES } from '../../build.ts';
import { name, version } from '../../package.json';
import { signAdHoc, verifySignature } from './macos-signature.ts';

/** Each platform, with the npm package that holds Bun for it. */
const RUNTIMES = {
  'linux-x64': '@oven/bun-linux-x64',
  'linux-arm64': '@oven/bun-linux-aarch64',
  'darwin-x64': '@oven/bun-darwin-x64',
  'darwin-arm64': '@oven/bun-darwin-aarch64',
} as const;
const ROOT = join(import.meta.dir, '../..');
const RELEASE = join(DIST, 'release');

/**
 * Bun signs an arm64 executable afresh, but leaves its own signature on an x64 one, where it no longer matches. macOS
 * may kill a program whose signature is wrong, so the release fails rather than ship one.
 */
async function finishForMacos(executable: string, needsSigning: boolean): Promise<void> {
  if (needsSigning) await writeFile(executable, signAdHoc(await readFile(executable), name));
  verifySignature(await readFile(executable));
}

async function buildArchive(platform: keyof typeof RUNTIMES, scratch: string): Promise<void> {
  const folder = `${name}-${version}-${platform}`;
  // Through npm, which knows the user's registry and checks what it downloads.
  const packed = await $`npm pack --silent ${RUNTIMES[platform]}@${Bun.version}`.cwd(scratch).text();
  await $`tar -xzf ${packed.trim()}`.cwd(scratch);
  const executablePath = join(scratch, 'package/bin/bun');
  const outfile = join(scratch, folder, name);
  await buildExecutable({ target: `bun-${platform}`, executablePath, outfile });
  if (platform.startsWith('darwin-')) await finishForMacos(outfile, platform === 'darwin-x64');
  for (const file of [join(ROOT, 'LICENSE'), NOTICES]) await $`cp ${file} ${folder}`.cwd(scratch);
  await cp(join(ROOT, 'examples/services'), join(scratch, folder, 'services'), { recursive: true });
  await $`tar -czf ${join(RELEASE, `${name}-${platform}.tar.gz`)} ${folder}`.cwd(scratch);
}

await rm(RELEASE, { recursive: true, force: true });
await mkdir(RELEASE, { recursive: true });
await buildAll();
for (const platform of Object.keys(RUNTIMES) as (keyof typeof RUNTIMES)[]) {
  const scratch = await mkdtemp(join(tmpdir(), 'hq-release-'));
  await buildArchive(platform, scratch).finally(() => rm(scratch, { recursive: true }));
}
await $`npm pack --silent --ignore-scripts --pack-destination ${RELEASE}`.cwd(ROOT).quiet();

let sums = '';
for (const file of (await readdir(RELEASE)).sort())
  sums += `${Bun.CryptoHasher.hash('sha256', await Bun.file(join(RELEASE, file)).bytes(), 'hex')}  ${file}\n`;
await Bun.write(join(RELEASE, 'SHA256SUMS'), sums);
process.stdout.write(sums);

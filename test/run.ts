// Runs `bun test` and ends with one line of totals. A run that leaves no report has failed, whatever its status.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const directory = mkdtempSync(join(tmpdir(), 'hq-report-'));
const report = Bun.file(join(directory, 'junit.xml'));
const temporary = mkdtempSync(join(tmpdir(), 'hq-'));
/**
 * Runs what follows with its temporary files in memory, which spares the work of syncing thousands of databases to a disk.
 * Only root may mount, and /dev/shm will not do, since Codex's sandbox has a /dev of its own.
 */
const IN_MEMORY = ['unshare', '-m', 'sh', '-c', 'mount -t tmpfs tmpfs "$0" && TMPDIR="$0" exec "$@"', temporary];
const canMount = spawnSync(IN_MEMORY[0], [...IN_MEMORY.slice(1), 'true']).status === 0;
const command = [
  ...(canMount ? IN_MEMORY : []),
  process.execPath,
  'test',
  '--timeout=120000',
  // One more worker than CI has cores, since tests also wait: for a CLI, a browser or a deadline.
  '--parallel=3',
  // The slowest files start first. `npm test -- --update-timings` measures them again.
  `--timings=${join(import.meta.dir, 'timings.json')}`,
  '--reporter=junit',
  `--reporter-outfile=${report.name}`,
];
const status = await Bun.spawn([...command, ...process.argv.slice(2)], { stdio: ['ignore', 'inherit', 'inherit'] })
  .exited;
const totals = (await report.exists()) ? (await report.text()).match(/<testsuites [^>]*>/)?.[0] : undefined;
for (const each of [directory, temporary]) rmSync(each, { recursive: true });

const count = (name) => Number(totals?.match(new RegExp(` ${name}="(\\d+)"`))?.[1] ?? 0);
const passed = count('tests') - count('failures') - count('skipped');
const failed = Math.max(count('failures'), status !== 0 || passed === 0 ? 1 : 0);
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;

// `npm run bench` runs every benchmark, and `npm run bench -- turns codex` one of them, with its own arguments.
import { cpus } from 'node:os';
import { join } from 'node:path';

const ALL = [
  'turns',
  'checkpoints',
  'worktrees',
  'jobs',
  'inbox',
  'footprint',
  'load',
  'history',
  'messages',
  'archive',
  'hub',
  'install',
];
const [chosen, ...args] = process.argv.slice(2);
if (chosen && !ALL.includes(chosen)) throw new Error(`The benchmarks are: ${ALL.join(', ')}`);

console.log(`${cpus().length} × ${cpus()[0].model}, ${process.platform} ${process.arch}`);
for (const name of chosen ? [chosen] : ALL) {
  console.log(`\n# ${name}`);
  await Bun.$`${process.execPath} ${join(import.meta.dir, `${name}.ts`)} ${args}`;
}

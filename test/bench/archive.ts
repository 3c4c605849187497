// `npm run bench`: the time and peak memory of each snapshot command, for a database of 1 GB. It reads /proc.
import { Database } from 'bun:sqlite';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createWorld } from '../support/world.ts';

await using world = await createWorld({ form: process.env.HQ_BENCH_FORM ?? 'executable' });
await world.serve();
{
  using db = new Database(join(world.stateRoot, 'hq.sqlite'));
  db.run('CREATE TABLE app_blob (bytes)');
  for (let row = 0; row < 1000; row++) db.run('INSERT INTO app_blob VALUES (randomblob(1000000))');
}

function peakOf(pid) {
  try {
    return Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)?.[1] ?? 0) * 1024;
  } catch {
    return 0;
  }
}

async function measure(args, pid) {
  const began = performance.now();
  const command = world.start(['snapshot', ...args]);
  let peak = 0;
  const sampler = setInterval(() => {
    peak = Math.max(peak, peakOf(pid ?? command.child.pid));
  }, 5);
  const { status, stderr } = await command.finished;
  clearInterval(sampler);
  if (status !== 0) throw new Error(stderr);
  console.log(`${args[0]}: ${((performance.now() - began) / 1000).toFixed(1)} s, ${Math.round(peak / 1e6)} MB`);
}

const remove = (path) => rmSync(path, { recursive: true });
await world.cli(['snapshot', 'keygen', 'key']);
await measure(['create', 'first'], world.controller.child.pid);
await world.cli(['stop']);
remove(world.stateRoot);
await measure(['pack', 'first', 'archive', '--key-file=key']);
remove(join(world.workspaceRoot, 'first'));
await measure(['unpack', 'archive', 'second', '--key-file=key']);
remove(join(world.workspaceRoot, 'archive'));
await measure(['restore', 'second', 'restored']);

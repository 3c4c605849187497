// What checkpoints add to a turn that changes one file: in an empty repository, and beside 30,000 untracked files and
// an untracked file of 900 MB. The agent costs nothing, and turns in the two alternate.
import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createStage } from '../faults/git/stage.ts';
import { initRepository } from '../support/git.ts';
import { median, summarize, timed } from './measure.ts';

const TURNS = 30;
const ALLOWED_MS = 300;

const bytesIn = (folder) =>
  readdirSync(folder, { recursive: true }).reduce((sum, name) => sum + statSync(join(folder, name)).blocks * 512, 0);

await using stage = await createStage();
const subjects = [];
for (const name of ['empty', 'crowded']) {
  const workspaceRoot = join(stage.projects, name);
  mkdirSync(workspaceRoot);
  initRepository(workspaceRoot);
  if (name === 'crowded') {
    for (let folder = 0; folder < 300; folder++) {
      mkdirSync(join(workspaceRoot, `data/${folder}`), { recursive: true });
      for (let file = 0; file < 100; file++)
        writeFileSync(join(workspaceRoot, `data/${folder}/${file}.txt`), randomBytes(100).toString('hex'));
    }
    for (let part = 0; part < 90; part++) appendFileSync(join(workspaceRoot, 'dump.bin'), randomBytes(10_000_000));
  }
  const { threadId } = await stage.perform({
    kind: 'thread-create',
    provider: 'fake',
    workspaceRoot,
    checkpoints: true,
  });
  subjects.push({
    name,
    threadId,
    samples: [],
    gitDirectory: join(workspaceRoot, '.git'),
    gitBytes: bytesIn(join(workspaceRoot, '.git')),
  });
}

for (let turn = 0; turn <= TURNS; turn++)
  for (const { threadId, samples } of subjects) {
    const input = { kind: 'text', text: JSON.stringify({ files: { 'a.txt': `${turn}\n` } }) };
    let receipt;
    samples.push(
      await timed(async () => {
        receipt = await stage.perform({ kind: 'message', threadId, input });
      }),
    );
    const { files, isFinal } = await stage.read('turn-diff', { threadId, actionId: receipt.id });
    if (!isFinal || files.length !== 1) throw new Error('A turn has no checkpoint, or a wrong one');
  }

for (const { name, samples, gitDirectory, gitBytes } of subjects)
  console.log(
    `${name}: first turn ${samples[0].toFixed(0)} ms, then ${summarize(samples.slice(1))}. .git grew by ${bytesIn(gitDirectory) - gitBytes} bytes`,
  );
const extra = median(subjects[1].samples.slice(1)) - median(subjects[0].samples.slice(1));
console.log(`The crowded repository costs ${extra.toFixed(0)} ms more, of ${ALLOWED_MS} allowed`);
console.log(`The checkpoints take ${(bytesIn(join(stage.stateRoot, 'checkpoints')) / 2 ** 20).toFixed(1)} MiB`);
if (extra > ALLOWED_MS) process.exitCode = 1;

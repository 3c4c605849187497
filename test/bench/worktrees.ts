// How long a thread's worktree takes to be ready in a repository of 20,000 files, against a bare `git worktree add`.
// The agent costs nothing, and the two alternate.
import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createStage } from '../faults/git/stage.ts';
import { git, initRepository, write } from '../support/git.ts';
import { median, ratioOf, summarize, timed } from './measure.ts';

const FILES = 20_000;
const ROUNDS = 15;
const ALLOWED_RATIO = 1.3;

await using stage = await createStage();
// The stage's own `git` is a script and its configuration has a set-up command. Neither belongs in the figure.
write(stage.root, { 'bin/git': null, '.config/jg-agent-hq/config.yaml': null });
const workspaceRoot = join(stage.projects, 'large');
mkdirSync(workspaceRoot);
const files = Array.from({ length: FILES }, (_each, at) => [
  `src/${at % 400}/${at}.txt`,
  randomBytes(1000).toString('hex'),
]);
initRepository(workspaceRoot, { ...Object.fromEntries(files), '.gitignore': '.env\n', '.worktreeinclude': '.env\n' });
git(workspaceRoot, 'gc', '--quiet');
write(workspaceRoot, { '.env': 'KEY=value\n' });

const contenders = {
  bare: async (name) => git(workspaceRoot, 'worktree', 'add', '--quiet', '-b', name, join(stage.root, name)),
  ours: async (name) => {
    const receipt = await stage.perform({
      kind: 'thread-create',
      provider: 'fake',
      workspaceRoot,
      name,
      worktree: true,
    });
    const { worktree } = await stage.read('managed-thread', { threadId: receipt.threadId });
    if (worktree.setup !== 'done') throw new Error('The worktree is not ready');
  },
};
const samples = { bare: [], ours: [] };
for (let round = 0; round < ROUNDS; round++)
  for (const side of round % 2 === 0 ? ['bare', 'ours'] : ['ours', 'bare'])
    samples[side].push(await timed(() => contenders[side](`${side}-${round}`)));

const [ours, bare] = [samples.ours, samples.bare].map((times) => times.map((time) => [time]));
console.log(`git worktree add: ${summarize(samples.bare)}`);
console.log(
  `A thread with its worktree: ${summarize(samples.ours)}, ${ratioOf(ours, bare)}, of ${ALLOWED_RATIO} allowed`,
);
if (median(samples.ours) > ALLOWED_RATIO * median(samples.bare)) process.exitCode = 1;

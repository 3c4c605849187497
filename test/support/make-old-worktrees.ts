// bun test/support/make-old-worktrees.ts PACKAGE ARCHIVE: a repository and a state root with a worktree and checkpoints,
// as written by the build whose `dist/node/index.js` is PACKAGE.
import { Database } from 'bun:sqlite';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createStage } from '../faults/git/stage.ts';
import { initRepository, shell, write } from './git.ts';

const [build, archive] = process.argv.slice(2).map((path) => resolve(path));
await using stage = await createStage({ HQ_PACKAGE: build });
const workspaceRoot = join(stage.projects, 'app');
mkdirSync(workspaceRoot);
initRepository(workspaceRoot, { 'a.txt': 'one\n', '.gitignore': '*.log\n' });
write(workspaceRoot, { 'creds.txt': 'secret\n', 'my.log': 'ignored\n' });

const create = async (fields) =>
  (await stage.perform({ kind: 'thread-create', provider: 'fake', workspaceRoot, ...fields })).threadId;
const turn = async (threadId, orders) =>
  (await stage.perform({ kind: 'message', threadId, input: { kind: 'text', text: JSON.stringify(orders) } })).id;

const apart = await create({ name: 'apart', worktree: true });
await turn(apart, { files: { committed: 'c\n' }, script: 'git add -A; git commit -qm Work' });
await turn(apart, { files: { '草稿 draft': 'd\n', 'a.txt': 'two\n' } });
const here = await create({ name: 'here', checkpoints: true });
const first = await turn(here, { files: { first: '1\n' } });
await turn(here, { files: { second: '2\n' } });
const undo = (await stage.perform({ kind: 'thread-undo', threadId: here })).id;
write(workspaceRoot, { 'creds.txt': null });
await stage.stop();

{
  // Small pages keep the fixture small.
  using db = new Database(join(stage.stateRoot, 'hq.sqlite'));
  db.run('PRAGMA journal_mode = delete; PRAGMA page_size = 512; VACUUM');
}
writeFileSync(join(stage.root, 'expected.json'), JSON.stringify({ root: stage.root, first, undo }));
shell(
  stage.root,
  `rm -r projects/app/.git/hooks state/cache; rm -f state/hq.log; tar --owner=0 --group=0 -czf ${archive} expected.json projects state`,
);

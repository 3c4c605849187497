// A controller in a process of its own, and a `git` that can kill it: before or after its Nth command, or together with
// Git itself in the middle of a checkout.

import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect, isReceiptSettled } from 'jg-agent-hq';
import { write } from '../../support/git.ts';
import { launch } from '../../support/world.ts';

const GIT = Bun.which('git');

// The only processes that these end are the Git that runs them and the stage's own controller.
const shim = (root) => `#!/bin/sh
[ -e ${root}/armed ] || exec ${GIT} "$@"
read when at < ${root}/armed
[ $when = during ] && exec ${GIT} -c core.attributesFile=${root}/attributes -c "filter.cut.smudge=${root}/cut $$ $(cat ${root}/controller)" "$@"
echo >> ${root}/count
[ $(wc -l < ${root}/count) -lt $at ] && exec ${GIT} "$@"
[ $when = after ] && ${GIT} "$@"
: > ${root}/fired
kill -9 $(cat ${root}/controller)
`;
const cut = (root) => `#!/bin/sh
read when at < ${root}/armed
echo >> ${root}/count
[ $(wc -l < ${root}/count) -lt $at ] && exec cat
: > ${root}/fired
kill -9 $2 $1
`;

export async function createStage(more = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'hq-git-')));
  const projects = join(root, 'projects');
  const stateRoot = join(root, 'state');
  for (const folder of [projects, join(root, 'bin')]) mkdirSync(folder);
  writeFileSync(join(root, 'bin/git'), shim(root), { mode: 0o755 });
  writeFileSync(join(root, 'cut'), cut(root), { mode: 0o755 });
  writeFileSync(join(root, 'attributes'), '* filter=cut\n');
  writeFileSync(join(root, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
  // The set-up runs Git, so that a kill can fall inside it.
  write(root, { '.config/jg-agent-hq/config.yaml': 'worktree: { setup: git status && echo ready > set-up.out }\n' });
  const env = { HOME: root, PATH: `${root}/bin:/usr/bin:/bin` };
  const options = JSON.stringify({ stateRoot, allowedRoots: [projects], env });
  let controller;
  let hq;
  const stage = {
    root,
    projects,
    stateRoot,
    async start(variables = {}) {
      controller = launch([process.execPath, join(import.meta.dir, 'controller.ts'), options], {
        env: { ...env, ...variables },
      });
      writeFileSync(join(root, 'controller'), String(controller.child.pid));
      await controller.printed('ready');
      await hq?.close();
      hq = await connect({ stateRoot, cwd: projects, env, autoStart: false });
    },
    async stop() {
      await stage.read('stop');
      await controller.finished;
    },
    async kill() {
      controller.child.kill('SIGKILL');
      await controller.finished;
    },
    read: async (kind, fields = {}) => (await hq.request({ kind, ...fields })).result,
    async perform(command, id = randomUUID()) {
      let receipt = await stage.read('action', { action: { id, command } });
      while (!isReceiptSettled(receipt)) receipt = await stage.read('action-wait', { actionId: id, until: 'settled' });
      return receipt;
    },
    /** Runs `work` with a kill armed. If that came, the controller is started again, and the result is `killed`. */
    async underKill(kill, work) {
      if (!kill) return work();
      writeFileSync(join(root, 'armed'), `${kill.when} ${kill.at}\n`);
      const [outcome] = await Promise.race([Promise.allSettled([work()]), controller.finished.then(() => [])]);
      const hasFired = existsSync(join(root, 'fired'));
      if (hasFired) await Promise.all([controller.finished, hq.close()]);
      for (const name of ['armed', 'count', 'fired']) rmSync(join(root, name), { force: true });
      if (hasFired) return stage.start().then(() => 'killed');
      if (outcome.status === 'rejected') throw outcome.reason;
      return outcome.value;
    },
    async [Symbol.asyncDispose]() {
      await hq.close();
      await stage.kill();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  await stage.start(more);
  return stage;
}

// `controller.ts OPTIONS`: a controller whose agent does what its prompt says, which is JSON with `files` to write, those
// of them to report as `reported`, and a `script` to run. `HQ_PACKAGE` names another build to run it on.

import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const { createAgentHq, isPreviousRuntimeStopped } = await import(process.env.HQ_PACKAGE ?? 'jg-agent-hq');
const options = JSON.parse(process.argv[2]);

const openSession = async ({ nativeId, workspaceRoot }, events) => ({
  nativeId: nativeId ?? randomUUID(),
  async startTurn({ text }, { requestId }) {
    const turn = { turnId: `turn-${requestId}`, requestId };
    const { files = {}, reported = Object.keys(files), script } = JSON.parse(text);
    events.turnStarted(turn);
    for (const [name, content] of Object.entries(files)) {
      const path = join(workspaceRoot, name);
      rmSync(path, { force: true });
      if (content === null) continue;
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
    }
    if (script)
      spawnSync('/bin/sh', ['-c', script], { cwd: workspaceRoot, env: { ...options.env, PATH: '/usr/bin:/bin' } });
    const changed = reported.map((path) => ({ path, added: 1, removed: 0 }));
    events.item({
      id: requestId,
      turnId: turn.turnId,
      kind: 'file-change',
      text: '',
      files: changed,
      outcome: 'succeeded',
    });
    setImmediate(() => events.turnCompleted({ ...turn, state: 'completed', text: 'Done.' }));
    return turn;
  },
  async interrupt() {},
  async reply() {},
  async close() {},
});

const providerFactories = [{ id: 'fake', create: async () => ({ openSession, close: async () => {} }) }];
const hq = await createAgentHq({ ...options, providerFactories, isPreviousRuntimeStopped });
console.log('ready');
await hq.closed;

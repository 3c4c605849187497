import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { launch } from './world.ts';

/** Codex runs a hook only once a person has trusted its hash. This trusts all that its settings have now. */
export async function trustCodexHooks({ env, root, workspaceRoot }) {
  const server = launch([join(root, 'bin/codex'), 'app-server'], { cwd: root, env, input: null });
  const send = (message) => server.child.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: 'initialize', params: { clientInfo: { name: 'test', version: '1' } } });
  send({ id: 2, method: 'hooks/list', params: { cwds: [workspaceRoot] } });
  await server.printed('"id":2');
  server.child.stdin.end();
  const reply = (await server.finished).stdout.split('\n').find((line) => line.startsWith('{"id":2'));
  for (const { key, currentHash } of JSON.parse(reply).result.data[0].hooks)
    appendFileSync(
      join(env.CODEX_HOME, 'config.toml'),
      `[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`,
    );
}

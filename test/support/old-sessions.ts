import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { transcript } from './transcripts.ts';
import { launch } from './world.ts';

const FIXTURES = join(import.meta.dir, '../fixtures/old-sessions');

/** Runs the sandbox's Codex as an editor does, with no controller. */
export async function startCodexServer({ root, env, workspaceRoot }) {
  const server = launch([join(root, 'bin/codex'), 'app-server'], { cwd: workspaceRoot, env, input: null });
  let lastId = 0;
  const request = async (method, params) => {
    const prefix = `{"id":${++lastId},"result"`;
    server.child.stdin.write(`${JSON.stringify({ id: lastId, method, params })}\n`);
    const output = await server.printed(prefix);
    return JSON.parse(output.slice(output.indexOf(prefix)).split('\n')[0]).result;
  };
  await request('initialize', {
    clientInfo: { name: 'editor', version: '1' },
    capabilities: { experimentalApi: true },
  });
  return {
    request,
    async runTurn(threadId, text) {
      const { turn } = await request('turn/start', { threadId, input: [{ type: 'text', text }] });
      await server.printed(`"turn/completed","params":{"threadId":"${threadId}","turn":{"id":"${turn.id}"`);
    },
    async stop() {
      server.child.stdin.end();
      await server.finished;
    },
  };
}

/** Saves the text of a rollout where Codex would, under a new ID. */
export function plantRollout({ CODEX_HOME }, cwd, text) {
  const nativeId = randomUUID();
  const folder = join(CODEX_HOME, 'sessions/2026/01/02');
  const path = join(folder, `rollout-2026-01-02T03-04-05-${nativeId}.jsonl`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, text.replaceAll(JSON.parse(text.split('\n')[0]).payload.id, nativeId));
  return { nativeId, path, address: { provider: 'codex', workspaceRoot: cwd, nativeId } };
}

export function oldSessionText(cwd, name) {
  const file = readdirSync(join(FIXTURES, name)).find((each) => each !== 'session_index.jsonl');
  return readFileSync(join(FIXTURES, name, file), 'utf8').replaceAll('/home/dev/demo', cwd);
}

/** Puts a copy of a session that an older CLI wrote in a workspace, under a new ID. `edit` may change its text. */
export function plantOldSession(env, cwd, name, edit = (text) => text) {
  const text = edit(oldSessionText(cwd, name));
  if (name.startsWith('claude')) {
    const file = transcript(env, cwd);
    writeFileSync(file.path, text.replaceAll(text.match(/"sessionId":"(.+?)"/)[1], file.nativeId));
    return file;
  }
  const file = plantRollout(env, cwd, text);
  if (name === 'codex-editor') {
    const title = JSON.parse(readFileSync(join(FIXTURES, name, 'session_index.jsonl'), 'utf8'));
    appendFileSync(join(env.CODEX_HOME, 'session_index.jsonl'), `${JSON.stringify({ ...title, id: file.nativeId })}\n`);
  }
  return file;
}

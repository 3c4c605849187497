import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** The folder in which Claude Code keeps a directory's transcripts. */
export function projectFolder({ CLAUDE_CONFIG_DIR }, cwd) {
  const key = cwd.replace(/[^A-Za-z0-9]/g, '-');
  let hash = 0;
  for (let index = 0; index < cwd.length; index++) hash = (Math.imul(hash, 31) + cwd.charCodeAt(index)) | 0;
  const folder = join(
    CLAUDE_CONFIG_DIR,
    'projects',
    key.length > 200 ? `${key.slice(0, 200)}-${Math.abs(hash).toString(36)}` : key,
  );
  mkdirSync(folder, { recursive: true });
  return folder;
}

export const jsonLines = (records) =>
  records.map((record) => `${typeof record === 'string' ? record : JSON.stringify(record)}\n`).join('');

/** Builds a transcript in the CLI's format. Each record follows the one before, unless given a `parentUuid`. */
export function transcript(env, cwd, nativeId = randomUUID()) {
  let last = null;
  const record = (type, fields) => {
    const made = {
      parentUuid: last,
      isSidechain: false,
      type,
      uuid: randomUUID(),
      timestamp: new Date(1e12).toISOString(),
      cwd,
      sessionId: nativeId,
      version: '2.1.358',
      ...fields,
    };
    last = made.uuid;
    return made;
  };
  const user = (content, fields) => record('user', { message: { role: 'user', content }, ...fields });
  const reply = (block, { id = `msg_${randomUUID()}`, stop = 'tool_use', ...fields } = {}) =>
    record('assistant', { message: { id, role: 'assistant', content: [block], stop_reason: stop }, ...fields });
  const path = join(projectFolder(env, cwd), `${nativeId}.jsonl`);
  return {
    nativeId,
    path,
    address: { provider: 'claude', workspaceRoot: cwd, nativeId },
    record,
    user,
    answer: (text, fields) => reply({ type: 'text', text }, { stop: 'end_turn', ...fields }),
    call: (name, input, fields) => reply({ type: 'tool_use', id: `toolu_${randomUUID()}`, name, input }, fields),
    result: (call, content, fields) =>
      user([{ type: 'tool_result', tool_use_id: call.message.content[0].id, content }], {
        parentUuid: call.uuid,
        ...fields,
      }),
    write: (records, flag = 'w') => writeFileSync(path, jsonLines(records), { flag }),
  };
}

/** Puts one of the CLI's real transcripts in a workspace. */
export function plantFixture(env, cwd, name) {
  const text = readFileSync(join(import.meta.dir, `../fixtures/claude-transcripts/${name}.jsonl`), 'utf8');
  const file = transcript(env, cwd, text.match(/"sessionId":"(.+?)"/)[1]);
  writeFileSync(file.path, text.replaceAll('/home/dev/demo', cwd));
  return file;
}

/** Every row of a paged read. */
export async function allRows({ read }, kind, fields) {
  const rows = [];
  let cursor;
  do {
    const page = await read(kind, { ...fields, cursor });
    rows.push(...page.data);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return rows;
}

/** A session's items, oldest first. */
export async function itemsOf(world, { address }, fields) {
  return (await allRows(world, 'items', { ...address, ...fields })).reverse();
}

/** The texts of a session's items, oldest first, with GAP for the notice of a gap. */
export async function textsOf(world, file, fields) {
  return (await itemsOf(world, file, fields)).map(({ text }) => (text.startsWith('Part of the conv') ? 'GAP' : text));
}

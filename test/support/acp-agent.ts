// An ACP agent for what the real ones cannot be made to do. A prompt is JSON: the `updates` and other `frames` to send,
// a `permission` to ask for, and the `answer` or `error` to end with. It offers nothing optional, unless SETUP says so:
// more of its `handshake`, `errors` by method, `pages` of sessions by cursor, the method that `signsIn`, and a `folder`
// in which it records each call and saves the prompts of turns that did not fail.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const send = (frame) => console.log(JSON.stringify({ jsonrpc: '2.0', ...frame }));
const { handshake, errors = {}, pages, signsIn, folder } = JSON.parse(process.env.SETUP ?? '{}');
let sessionId = `session-${process.pid}`;
let isSignedIn = signsIn === undefined;
const update = (each) => send({ method: 'session/update', params: { sessionId, update: each } });
const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const effort = {
  id: 'think',
  category: 'thought_level',
  type: 'select',
  currentValue: 'low',
  options: [{ group: 'all', options: [{ value: 'low' }, { value: 'high' }] }],
};
let onReply;

async function prompt(id, blocks) {
  const {
    updates = [],
    frames = [],
    permission,
    answer = { stopReason: 'end_turn' },
    error,
    isEcho,
    isMute,
    exits,
    withdraws,
  } = JSON.parse(blocks.at(-1).text);
  if (isMute) return;
  updates.forEach(update);
  frames.forEach(send);
  if (folder && !error) appendFileSync(`${folder}/${sessionId}`, `${blocks.at(-1).text}\n`);
  if (isEcho) say(JSON.stringify([process.argv.slice(2), process.env.GREETING, effort.currentValue]));
  if (permission) {
    send({ id: 'ask', method: 'session/request_permission', params: { sessionId, ...permission } });
    if (withdraws) send({ method: '$/cancel_request', params: { requestId: 'ask' } });
    const reply = Promise.withResolvers();
    onReply = reply.resolve;
    say(JSON.stringify(await reply.promise));
  }
  send(error ? { id, error } : { id, result: answer });
  if (exits) process.stdout.write('', () => process.exit(0));
}

function load(id, params) {
  const path = `${folder}/${params.sessionId}`;
  if (!existsSync(path)) return send({ id, error: { code: -32002, message: 'Resource not found' } });
  sessionId = params.sessionId;
  for (const text of readFileSync(path, 'utf8').trim().split('\n')) {
    update({ sessionUpdate: 'user_message_chunk', content: { type: 'text', text } });
    (JSON.parse(text).replayed ?? []).forEach(update);
    say('Saved.');
  }
  send({ id, result: null });
}

console.log('Welcome! This line is no JSON.');
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params, result, error } = JSON.parse(line);
  if (folder)
    appendFileSync(`${folder}/calls`, `${[method ?? error?.code, params?.methodId ?? ''].join(' ').trim()}\n`);
  if (method === undefined) return id === 'ask' && onReply(result?.outcome ?? error);
  if (errors[method] === 'silence') return;
  if (errors[method]) send({ id, error: errors[method] });
  else if (method === 'initialize')
    send({ id, result: { protocolVersion: Number(process.env.VERSION ?? 1), ...handshake } });
  else if (method === 'authenticate') {
    isSignedIn = params.methodId === signsIn;
    send({ id, result: {} });
  } else if (!isSignedIn && id !== undefined) send({ id, error: { code: -32000, message: 'Authentication required' } });
  else if (method === 'session/load' && folder) load(id, params);
  else if (method === 'session/list' && pages) {
    const { ids, nextCursor } = pages[params.cursor ?? 'first'];
    send({ id, result: { sessions: ids.map((each) => ({ sessionId: each, cwd: process.cwd() })), nextCursor } });
  } else if (method === 'session/new' && process.env.SIGNED_OUT)
    send({ id, error: { code: -32000, message: 'secret' } });
  else if (method === 'session/new')
    send({ id, result: { sessionId, configOptions: [effort, { id: 'odd', type: 'dial' }] } });
  else if (method === 'session/set_config_option')
    send({ id, result: { configOptions: [Object.assign(effort, { currentValue: params.value })] } });
  else if (method === 'session/prompt') void prompt(id, params.prompt);
  else if (id !== undefined) send({ id, error: { code: -32601, message: 'Method not found' } });
});

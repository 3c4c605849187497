// An ACP agent for what the real ones cannot be made to do. It offers nothing optional. A prompt is JSON: the
// `updates` to send, a `permission` to ask for, and the `answer` or `error` to end with.
import { createInterface } from 'node:readline';

const send = (frame) => console.log(JSON.stringify({ jsonrpc: '2.0', ...frame }));
const sessionId = `session-${process.pid}`;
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
    permission,
    answer = { stopReason: 'end_turn' },
    error,
    isEcho,
    isMute,
    exits,
  } = JSON.parse(blocks.at(-1).text);
  if (isMute) return;
  updates.forEach(update);
  if (isEcho) say(JSON.stringify([process.argv.slice(2), process.env.GREETING, effort.currentValue]));
  if (permission) {
    send({ id: 'ask', method: 'session/request_permission', params: { sessionId, ...permission } });
    const reply = Promise.withResolvers();
    onReply = reply.resolve;
    say(JSON.stringify(await reply.promise));
  }
  send(error ? { id, error } : { id, result: answer });
  if (exits) process.stdout.write('', () => process.exit(0));
}

console.log('Welcome! This line is no JSON.');
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method === undefined) onReply(result.outcome);
  else if (method === 'initialize') send({ id, result: { protocolVersion: Number(process.env.VERSION ?? 1) } });
  else if (method === 'session/new' && process.env.SIGNED_OUT) send({ id, error: { code: -32000, message: 'secret' } });
  else if (method === 'session/new')
    send({ id, result: { sessionId, configOptions: [effort, { id: 'odd', type: 'dial' }] } });
  else if (method === 'session/set_config_option')
    send({ id, result: { configOptions: [Object.assign(effort, { currentValue: params.value })] } });
  else if (method === 'session/prompt') void prompt(id, params.prompt);
  else if (id !== undefined) send({ id, error: { code: -32601, message: 'Method not found' } });
});

// Runs a real CLI and rewrites its output as a later version of it might: node frame-filter.ts CLI ARGUMENTS...
// With HQ_TEST_USAGE naming a file, that file's JSON also becomes Claude Code's answer about quotas.
import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [cli, ...args] = process.argv.slice(2);
const usagePath = process.env.HQ_TEST_USAGE;
const child = spawn(cli, args, { stdio: ['inherit', 'pipe', 'inherit'] });
const print = (frame) => console.log(JSON.stringify(frame));
const NEW_VALUES = { planType: 'platinum', codexErrorInfo: { brandNew: 'yes' }, rateLimitReachedType: null };

function modernize(key, value) {
  if (key in NEW_VALUES) return NEW_VALUES[key];
  const isOpen =
    typeof value === 'object' && value !== null && ('type' in value || 'threadId' in value || 'subtype' in value);
  return isOpen ? { ...value, added_later: { nested: [1] } } : value;
}

for await (const line of createInterface({ input: child.stdout })) {
  const frame = JSON.parse(line, modernize);
  if (usagePath && frame.response?.response && 'rate_limits' in frame.response.response) {
    appendFileSync(`${usagePath}.reads`, '.');
    frame.response.response = JSON.parse(readFileSync(usagePath, 'utf8'));
  }
  print(frame);
  if (frame.subtype === 'init') {
    print({ type: 'telepathy', thought: 1 });
    print({ type: 'assistant', uuid: crypto.randomUUID(), message: { content: [{ type: 'hologram' }] } });
    print({ type: 'control_request', request_id: 'new-kind', request: { subtype: 'may_i_have_everything' } });
  }
  if (frame.method === 'turn/started') {
    const params = { threadId: frame.params.threadId, turnId: frame.params.turn.id };
    print({ method: 'thread/telepathy', params });
    print({ method: 'item/completed', params: { ...params, item: { type: 'hologram', id: crypto.randomUUID() } } });
    print({ id: 'new-kind', method: 'item/everything/requestApproval', params });
  }
}

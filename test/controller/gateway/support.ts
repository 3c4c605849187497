import { EventSourceParserStream } from 'eventsource-parser/stream';
import { createHqGateway } from 'jg-agent-hq/gateway';

/** Short ways to call a gateway. `send` takes a path and the options of `fetch`. */
export function httpApi(send) {
  const post = (kind, fields, init) => send(`/api/${kind}`, { method: 'POST', body: JSON.stringify(fields), ...init });
  /** The status, with `result` or `error`. */
  const call = async (...args) => {
    const response = await post(...args);
    return { status: response.status, ...(await response.json()) };
  };
  return { send, post, call, run: (fields, init) => call('run', fields, init) };
}

/** A gateway on a fake world's controller, called without a server. It follows the world across a restart. */
export function mountedGateway(world, options = {}) {
  const origin = 'http://localhost';
  const hq = { request: (...args) => world.runtime.request(...args) };
  const handle = createHqGateway({ hq, origins: [origin], authenticate: () => 'operator-7', ...options });
  return httpApi((path, init) => handle(new Request(`${origin}${path}`, init)));
}

export async function* eventsOf({ body }) {
  const messages = body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  for await (const { event, data } of messages) yield { event, data: JSON.parse(data) };
}

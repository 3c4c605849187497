import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import { client, methods, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { FORMS } from './world.ts';

export const text = (words) => ({ type: 'text', text: words });

/** Picks the first option of a kind, as an editor's button does. */
export const choose = ({ options }, kind) => ({
  outcome: { outcome: 'selected', optionId: options.find((option) => option.kind === kind).optionId },
});

/**
 * The ACP SDK's client, on an `acp serve` of its own that starts outside any project. `asked` gives the next permission
 * request or elicitation, which waits for its `answer`.
 */
export async function acpEditor(world, flags = [], { form = world.form, capabilities = {}, env = world.env } = {}) {
  const [command, ...args] = [...FORMS[form], 'acp', 'serve', ...flags];
  const child = spawn(command, args, { cwd: '/', env, stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const changes = new EventEmitter();
  const updates = [];
  const requests = [];
  const until = async (find) => {
    while (!find()) await once(changes, 'change');
    return find();
  };
  const keep = (list, value) => {
    list.push(value);
    changes.emit('change');
  };
  const ask = ({ params, signal }) =>
    new Promise((answer, fail) => {
      const withdrawn = once(signal, 'abort');
      keep(requests, { ...params, answer, fail, withdrawn });
    });
  const { agent } = client({ name: 'test' })
    .onNotification(methods.client.session.update, ({ params }) =>
      keep(updates, { ...params.update, in: params.sessionId }),
    )
    .onRequest(methods.client.session.requestPermission, ask)
    .onRequest(methods.client.elicitation.create, ask)
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  const handshake = await agent.request('initialize', {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: capabilities,
  });

  const sessionOf = (sessionId, opening) => {
    const seen = (kind) => updates.filter((each) => each.in === sessionId && each.sessionUpdate === kind);
    const said = (kind = 'agent_message_chunk') =>
      seen(kind)
        .map(({ content }) => content.text ?? '')
        .join('');
    return {
      ...opening,
      sessionId,
      seen,
      said,
      hears: (words) => until(() => said().includes(words)),
      /** Each tool call as an editor would now draw it. */
      calls: () =>
        seen('tool_call').map((call) =>
          Object.assign({ ...call }, ...seen('tool_call_update').filter((each) => each.toolCallId === call.toolCallId)),
        ),
      request: (method, params, options) => agent.request(`session/${method}`, { sessionId, ...params }, options),
      prompt: (first, ...more) => agent.request('session/prompt', { sessionId, prompt: [text(first), ...more] }),
      cancel: () => agent.notify('session/cancel', { sessionId }),
    };
  };
  const place = { cwd: world.workspaceRoot, mcpServers: [] };
  const leave = async () => {
    child.stdin.end();
    return (await exited)[0];
  };
  return {
    agent,
    handshake,
    until,
    async asked() {
      await until(() => requests[0]);
      return requests.shift();
    },
    async open(params) {
      const opening = await agent.request('session/new', { ...place, ...params });
      return sessionOf(opening.sessionId, opening);
    },
    load: async (sessionId, method = 'load', params = {}) =>
      sessionOf(sessionId, await agent.request(`session/${method}`, { ...place, sessionId, ...params })),
    /** Closes the server's input, and gives its exit status. */
    leave,
    [Symbol.asyncDispose]: leave,
  };
}

import { Readable, Writable } from 'node:stream';
import {
  type AgentCapabilities,
  type AgentConnection,
  agent,
  type ClientCapabilities,
  methods,
  ndJsonStream,
  PROTOCOL_VERSION,
} from '@agentclientprotocol/sdk';
import { parseInput } from '../../shared/base/parse.ts';
import { VERSION } from '../../shared/node/build.ts';
import { Editor } from './editor.ts';
import { toRequestError } from './errors.ts';
import { type IProjectOptions, Projects } from './projects.ts';
import { EditorSessions, type IThreadChoices, ThreadChoicesSchema } from './sessions.ts';

const NAME = 'jg-agent-hq';

const CAPABILITIES: AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  // SSE is left out, since Codex lacks it and the provider is not known until a session opens.
  mcpCapabilities: { http: true },
  sessionCapabilities: { list: {}, resume: {}, close: {} },
};

export interface IAcpServerOptions extends IProjectOptions {
  choices: IThreadChoices;
}

/** Runs a request's work, and turns whatever it throws into an error of the protocol. */
async function answer<Response>(work: () => Promise<Response>): Promise<Response> {
  try {
    return await work();
  } catch (error) {
    throw toRequestError(error);
  }
}

/** Serves one editor on standard input and output until it leaves. Its turns go on, and its approvals stay pending. */
export async function serveAcp({ choices: given, ...options }: IAcpServerOptions): Promise<void> {
  const choices = parseInput(ThreadChoicesSchema, given, 'flags');
  const projects = new Projects(options);
  let capabilities: ClientCapabilities = {};
  const sessions = new EditorSessions(projects, choices, (id: string) => new Editor(connection, capabilities, id));
  const { initialize, session } = methods.agent;
  const output = Writable.toWeb(process.stdout) as WritableStream<Uint8Array>;
  const input = Readable.toWeb(process.stdin) as unknown as ReadableStream<Uint8Array>;

  const connection: AgentConnection = agent({ name: NAME })
    .onRequest(initialize, ({ params }) => {
      capabilities = params.clientCapabilities ?? {};
      return {
        protocolVersion: PROTOCOL_VERSION,
        agentCapabilities: CAPABILITIES,
        agentInfo: { name: NAME, version: VERSION },
      };
    })
    .onRequest(session.new, ({ params }) => answer(() => sessions.create(params)))
    .onRequest(session.load, ({ params }) => answer(() => sessions.reopen(params, true)))
    .onRequest(session.resume, ({ params }) => answer(() => sessions.reopen(params, false)))
    .onRequest(session.list, ({ params }) => answer(() => projects.listSessions(params)))
    .onRequest(session.close, ({ params }) => answer(() => sessions.close(params.sessionId)))
    .onRequest(session.setMode, ({ params: { sessionId, modeId } }) =>
      answer(async () => void (await sessions.get(sessionId).setOption('permissionMode', modeId))),
    )
    .onRequest(session.setConfigOption, ({ params: { sessionId, configId, value } }) =>
      answer(async () => ({ configOptions: (await sessions.get(sessionId).setOption(configId, value)).configOptions })),
    )
    .onRequest(session.prompt, ({ params: { sessionId, prompt }, signal }) =>
      answer(async () => ({ stopReason: await sessions.get(sessionId).prompt(prompt, signal) })),
    )
    .onNotification(session.cancel, ({ params }) =>
      answer(() => sessions.get(params.sessionId).cancel()).catch(({ message }: Error) => options.onWarning(message)),
    )
    .connect(ndJsonStream(output, input));

  await connection.closed;
  await projects.close();
  process.stdin.destroy();
}

import {
  type AgentRequestParamsByMethod,
  type AnyMessage,
  type ClientConnection,
  client,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import { ignore, settlesWithin } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { VERSION } from '../../../shared/node/build.ts';
import { findExecutable, type IEnvironment } from '../../../shared/node/environment.ts';
import type { IOwnedProcess } from '../../system/owned-process.ts';
import { processEnded, stopOrThrow } from '../cli-errors.ts';
import type { IProviderContext } from '../port-context.ts';
import { HANDLED_METHODS, IGNORED_METHODS, IGNORED_TOOL_CONTENT, IGNORED_UPDATES } from './accounting.ts';
import type { INamedAgent } from './agents.ts';
import { asksForSignIn, explainError, hasCauseInData } from './errors.ts';
import {
  CallFrameSchema,
  HandshakeSchema,
  type IHandshake,
  type IPermissionRequest,
  type IUpdate,
  PermissionRequestSchema,
  ToolContentSchema,
  UpdateKindsSchema,
  UpdateParamsSchema,
} from './frames.ts';
import { inheritedTrust } from './gemini-trust.ts';
import { chooseAuthMethod, notSignedIn } from './sign-in.ts';

const MAX_HELD_NOTICES = 16;
const MAX_LOGGED_UNKNOWNS = 32;
const CLIENT_CAPABILITIES = { session: { notices: {}, compaction: {} } };
/**
 * A method that no agent has, sent only to get an answer. The underscore marks an extension, which an agent must answer
 * with "method not found".
 */
const PROBE_METHOD = '_jg-agent-hq/probe';

export const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

type IParams = AgentRequestParamsByMethod & {
  'session/fork': AgentRequestParamsByMethod['session/resume'];
  'session/set_model': { sessionId: string; modelId: string };
};

export interface IAcpListener {
  update?(sessionId: string, update: IUpdate): void;
  /**
   * Answers a permission request. The signal aborts when the agent withdraws it. Without this method, every request is
   * cancelled.
   */
  permission?(request: IPermissionRequest, signal: AbortSignal): Promise<RequestPermissionResponse>;
}

export function locateAgent({ name, command, installAdvice }: INamedAgent, { env }: IProviderContext): string {
  const path = findExecutable(command, env);
  if (path) return path;
  const problem = command.includes('/') ? 'is not an executable file' : 'is not on PATH';
  const message = `${command === name ? name : `The command of ${name}, ${command},`} ${problem}. ${installAdvice}`;
  throw new HqError('JG_AGENT_HQ_PROVIDER_MISSING', message, { nativeRejection: true });
}

/** One process of an agent. It is offered no file system and no terminal, so it uses its own tools. */
export class AcpConnection {
  readonly agent: INamedAgent;
  readonly process: IOwnedProcess;
  listener: IAcpListener = {};
  /** The notices that no turn has shown yet. They can come at any time, even before the session has opened. */
  readonly heldNotices: IUpdate[] = [];
  readonly #sdk: ClientConnection;
  readonly #context: IProviderContext;
  readonly #env: IEnvironment;
  readonly #loggedUnknowns = new Set<string>();
  #handshake: IHandshake | undefined;
  #triedAuthMethod: string | undefined;

  constructor(agent: INamedAgent, context: IProviderContext, cwd: string) {
    let inbox!: ReadableStreamDefaultController<AnyMessage>;
    const readable = new ReadableStream<AnyMessage>({
      start(controller: ReadableStreamDefaultController<AnyMessage>): void {
        inbox = controller;
      },
    });
    const onFrame = (frame: unknown): void => {
      const call = CallFrameSchema.safeParse(frame).data;
      // Updates bypass the SDK, which would print an error in the host's console for each kind that it does not know.
      if (call?.method === HANDLED_METHODS.update) {
        this.#takeUpdate(call.params);
        return;
      }
      const isHandled = !call || Object.values<string>(HANDLED_METHODS).includes(call.method);
      if (!isHandled) this.#logUnlessIgnored('method', call.method, IGNORED_METHODS);
      if (isHandled || call.id !== undefined) inbox.enqueue(frame as AnyMessage);
    };
    this.agent = agent;
    this.#context = context;
    const launch = {
      command: locateAgent(agent, context),
      args: [...(agent.args ?? [])],
      cwd,
      env: { ...(agent.name === 'gemini' && inheritedTrust(cwd, context.env)), ...context.env, ...agent.env, PWD: cwd },
      skipsText: true,
      onFrame,
    };
    this.#env = launch.env;
    this.process = context.spawn(launch);
    void this.process.ended.then(() => inbox.close()).catch(ignore);
    this.#sdk = client({ name: 'jg-agent-hq' })
      .onRequest(
        HANDLED_METHODS.permission,
        PermissionRequestSchema,
        ({ params, signal }) => this.listener.permission?.(params, signal) ?? CANCELLED,
      )
      .connect({ readable, writable: new WritableStream({ write: (frame: AnyMessage) => this.process.send(frame) }) });
  }

  /** Resolves once the process has ended and all of its messages have been handled. */
  get drained(): Promise<void> {
    return this.#sdk.closed;
  }

  async shakeHands(): Promise<IHandshake> {
    const hello = { protocolVersion: PROTOCOL_VERSION, clientInfo: { name: 'jg-agent-hq', version: VERSION } };
    const answer = await this.ask('initialize', { ...hello, clientCapabilities: CLIENT_CAPABILITIES }, 'to start');
    const handshake = HandshakeSchema.safeParse(answer).data;
    this.#handshake = handshake;
    if (handshake?.protocolVersion === PROTOCOL_VERSION) return handshake;
    const message = `${this.agent.name} does not speak version ${PROTOCOL_VERSION} of the Agent Client Protocol.`;
    throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause: answer, nativeRejection: true });
  }

  /**
   * Sends a request. It rejects with a `RequestError` when the agent refuses, and with an `HqError` when the agent has
   * exited.
   */
  request<Method extends keyof IParams>(method: Method, params: IParams[Method]): Promise<unknown> {
    return this.#send(method, params);
  }

  /**
   * Like `request`, with a refusal in its public form. `what` completes "The agent refused …". If the agent asks for a
   * sign-in, that is tried once, and the request is repeated.
   */
  async ask<Method extends keyof IParams>(method: Method, params: IParams[Method], what: string): Promise<unknown> {
    try {
      return await this.#send(method, params);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      if (!asksForSignIn(error)) {
        const message = `${this.agent.name} refused ${what}: ${this.explain(error)}.`;
        throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause: error, nativeRejection: true });
      }
      if (await this.signIn()) return this.ask(method, params, what);
      throw this.notSignedIn(error);
    }
  }

  /** Calls `authenticate`, at most once for this process. False if it was called before, or no method can be used. */
  async signIn(): Promise<boolean> {
    const methodId = this.#handshake && chooseAuthMethod(this.agent, this.#handshake, this.#env);
    if (methodId === undefined || this.#triedAuthMethod !== undefined) return false;
    this.#triedAuthMethod = methodId;
    const answer = this.#send('authenticate', { methodId });
    // The handshake times out before the controller's own deadline, whose message would not name the cause.
    if (!(await settlesWithin(answer, this.#context.timeoutMs / 2)))
      throw this.#signedOut('It did not finish signing in, and may be waiting for a person', undefined);
    await answer.catch((error: unknown): never => {
      throw error instanceof RequestError ? this.#signedOut(this.explain(error), error) : error;
    });
    return true;
  }

  notSignedIn(error: RequestError): HqError {
    // A positive code is the model API's HTTP status. Its text is left out unless the agent added a cause, since it is
    // the likeliest to quote the credential.
    return this.#signedOut(error.code < 0 || hasCauseInData(error) ? this.explain(error) : undefined, error);
  }

  explain(error: RequestError): string {
    return explainError(error, this.#env);
  }

  cancel(sessionId: string): void {
    this.#sdk.agent.notify('session/cancel', { sessionId }).catch(ignore);
  }

  /**
   * Resolves once the agent has read all that was sent before. The protocol confirms neither a prompt nor a reply, but
   * its stream is in order, so the answer to a later request does.
   */
  async caughtUp(): Promise<void> {
    await this.#send(PROBE_METHOD, {}).catch((error: unknown): void => {
      if (!(error instanceof RequestError)) throw error;
    });
  }

  close(): Promise<void> {
    return stopOrThrow(this.agent, this.process);
  }

  #signedOut(reason: string | undefined, cause: unknown): HqError {
    const methods = this.#handshake?.authMethods ?? [];
    return notSignedIn(this.agent, { methods, tried: this.#triedAuthMethod, reason }, cause);
  }

  #takeUpdate(params: unknown): void {
    const { sessionUpdate = '', content = [] } = UpdateKindsSchema.safeParse(params).data?.update ?? {};
    const known = UpdateParamsSchema.safeParse(params).data;
    if (!known) {
      this.#logUnlessIgnored('update', sessionUpdate, IGNORED_UPDATES);
      return;
    }
    for (const { type } of content)
      if (!ToolContentSchema.options.some(({ shape }) => shape.type.value === type))
        this.#logUnlessIgnored('tool content', type, IGNORED_TOOL_CONTENT);
    if (known.update.sessionUpdate === 'notice' && this.heldNotices.push(known.update) > MAX_HELD_NOTICES)
      this.heldNotices.shift();
    this.listener.update?.(known.sessionId, known.update);
  }

  #logUnlessIgnored(noun: string, kind: string, ignored: Readonly<Record<string, string>>): void {
    const name = `${noun} ${JSON.stringify(kind.slice(0, 80))}`;
    const logged = this.#loggedUnknowns;
    if (Object.hasOwn(ignored, kind) || logged.has(name) || logged.size >= MAX_LOGGED_UNKNOWNS) return;
    logged.add(name);
    this.#context.log(`${this.agent.name} sent the ${name}, which this version cannot read`);
  }

  async #send(method: string, params: unknown): Promise<unknown> {
    try {
      return await this.#sdk.agent.request(method, params);
    } catch (error) {
      throw error instanceof RequestError ? error : processEnded(this.agent, await this.process.stop());
    }
  }
}

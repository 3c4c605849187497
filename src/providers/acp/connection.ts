import {
  type AgentRequestParamsByMethod,
  type AnyMessage,
  type ClientConnection,
  client,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import { HqError } from '../../contracts/errors.ts';
import { ignore } from '../../platform/async.ts';
import { VERSION } from '../../platform/build.ts';
import { findExecutable } from '../../platform/environment.ts';
import type { IOwnedProcess } from '../../platform/owned-process.ts';
import { processEnded, refused, stopOrThrow } from '../native-cli.ts';
import type { IProviderContext } from '../port.ts';
import type { INamedAgent } from './agents.ts';
import {
  HandshakeSchema,
  type IHandshake,
  type IPermissionRequest,
  type IUpdate,
  PermissionRequestSchema,
  UpdateFrameSchema,
} from './frames.ts';

const AUTHENTICATION_REQUIRED = -32000;
/** No agent has this method. The underscore marks an extension, which must be answered with "method not found". */
const PROBE_METHOD = '_jg-agent-hq/probe';

export const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

type IParams = AgentRequestParamsByMethod & {
  'session/fork': AgentRequestParamsByMethod['session/resume'];
  'session/set_model': { sessionId: string; modelId: string };
};

export interface IAcpListener {
  update?(sessionId: string, update: IUpdate): void;
  /** The signal aborts when the agent withdraws the request. Without this method, each is cancelled. */
  permission?(request: IPermissionRequest, signal: AbortSignal): Promise<RequestPermissionResponse>;
}

export function locateAgent({ name, command, installAdvice }: INamedAgent, { env }: IProviderContext): string {
  const path = findExecutable(command, env);
  if (path) return path;
  const problem = command.includes('/') ? 'is not an executable file' : 'is not on PATH';
  const message = `${command === name ? name : `The command of ${name}, ${command},`} ${problem}. ${installAdvice}`;
  throw new HqError('JG_AGENT_HQ_PROVIDER_MISSING', message, { nativeRejection: true });
}

export function asksForSignIn(error: unknown): boolean {
  return error instanceof RequestError && (error.code === AUTHENTICATION_REQUIRED || error.code === 401);
}

export function notSignedIn({ name }: INamedAgent, cause: unknown): HqError {
  const message = `${name} is not signed in, or its credentials were refused. Run it by hand and sign in, then try again.`;
  return new HqError('JG_AGENT_HQ_PROVIDER_SIGNED_OUT', message, { cause, nativeRejection: true });
}

/** One process of an agent. It is offered no file system and no terminal, so it uses its own tools. */
export class AcpConnection {
  readonly agent: INamedAgent;
  readonly process: IOwnedProcess;
  listener: IAcpListener = {};
  readonly #sdk: ClientConnection;

  constructor(agent: INamedAgent, context: IProviderContext, cwd: string) {
    let inbox!: ReadableStreamDefaultController<AnyMessage>;
    const readable = new ReadableStream<AnyMessage>({
      start(controller: ReadableStreamDefaultController<AnyMessage>): void {
        inbox = controller;
      },
    });
    const onFrame = (frame: unknown): void => {
      // Updates go round the SDK, which would print an error in the host's console for each kind that is new to it.
      const notification = UpdateFrameSchema.safeParse(frame).data;
      if (!notification) inbox.enqueue(frame as AnyMessage);
      else if (notification.params) this.listener.update?.(notification.params.sessionId, notification.params.update);
    };
    this.agent = agent;
    this.process = context.spawn({
      command: locateAgent(agent, context),
      args: [...(agent.args ?? [])],
      cwd,
      env: { ...context.env, ...agent.env, PWD: cwd },
      skipsText: true,
      onFrame,
    });
    void this.process.ended.then(() => inbox.close()).catch(ignore);
    this.#sdk = client({ name: 'jg-agent-hq' })
      .onRequest(
        'session/request_permission',
        PermissionRequestSchema,
        ({ params, signal }) => this.listener.permission?.(params, signal) ?? CANCELLED,
      )
      .connect({ readable, writable: new WritableStream({ write: (frame: AnyMessage) => this.process.send(frame) }) });
  }

  /** Resolves once every frame of a process that has ended was dealt with. */
  get drained(): Promise<void> {
    return this.#sdk.closed;
  }

  async shakeHands(): Promise<IHandshake> {
    const hello = { protocolVersion: PROTOCOL_VERSION, clientInfo: { name: 'jg-agent-hq', version: VERSION } };
    const answer = await this.ask('initialize', { ...hello, clientCapabilities: {} }, 'to start');
    const handshake = HandshakeSchema.safeParse(answer).data;
    if (handshake?.protocolVersion === PROTOCOL_VERSION) return handshake;
    const message = `${this.agent.name} does not speak version ${PROTOCOL_VERSION} of the Agent Client Protocol.`;
    throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause: answer, nativeRejection: true });
  }

  /** Rejects with a `RequestError` when the agent says no, and with an `HqError` when it has ended. */
  request<Method extends keyof IParams>(method: Method, params: IParams[Method]): Promise<unknown> {
    return this.#send(method, params);
  }

  /** Like `request`, with a refusal in its public form. `what` completes "The agent refused …". */
  ask<Method extends keyof IParams>(method: Method, params: IParams[Method], what: string): Promise<unknown> {
    return this.#send(method, params).catch((error: unknown): never => {
      if (!(error instanceof RequestError)) throw error;
      throw asksForSignIn(error) ? notSignedIn(this.agent, error) : refused(this.agent, what, error);
    });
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

  async #send(method: string, params: unknown): Promise<unknown> {
    try {
      return await this.#sdk.agent.request(method, params);
    } catch (error) {
      throw error instanceof RequestError ? error : processEnded(this.agent, await this.process.stop());
    }
  }
}

import { randomUUID } from 'node:crypto';
import { ignore } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IOwnedProcess } from '../../system/owned-process.ts';
import { processEnded, refused, stopOrThrow } from '../cli-errors.ts';
import { PendingCalls } from '../pending-calls.ts';
import type { IProviderContext } from '../port-context.ts';
import { CLAUDE } from './cli.ts';
import { type IFrame, parseFrame } from './frames.ts';
import type { OwnProcesses } from './own-processes.ts';
import { type IStartupFailure, readStartupFailure, STARTUP_FAILURE_ENVIRONMENT } from './startup-failures.ts';

const STREAM_ARGUMENTS = [
  '--print',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--verbose',
  '--replay-user-messages',
  '--include-partial-messages',
  '--include-hook-events',
  '--permission-prompt-tool=stdio',
];

export interface IClaudeCommand {
  context: Pick<IProviderContext, 'spawn'>;
  ownProcesses?: OwnProcesses;
  path: string;
  cwd: string;
  env: IEnvironment;
  args: string[];
}

export interface IClaudeLaunch extends IClaudeCommand {
  context: IProviderContext;
}

/**
 * Gives the response to one of the CLI's control requests, or undefined to leave the request to the connection's
 * general message handler, `onFrame`. It must not reject.
 */
type IRequestServer = (request: unknown) => Promise<object> | undefined;

function refusal(reason: string, env: IEnvironment): HqError {
  if (!reason.startsWith('Server not found')) return refused(CLAUDE, 'the request', reason, env);
  return new HqError('JG_AGENT_HQ_NOT_FOUND', 'This thread has no MCP server of that name. See mcp-servers.', {
    nativeRejection: true,
  });
}

/** One `claude` process and its control channel. */
export class ClaudeConnection {
  /** Resolves when the process is gone, with the error that its unanswered calls got. */
  readonly ended: Promise<{ error: HqError; isStopped: boolean }>;
  /** Why the CLI would not start, when it said so. */
  startupFailure: IStartupFailure | undefined;
  readonly #child: IOwnedProcess;
  readonly #calls = new PendingCalls();
  readonly #env: IEnvironment;
  #hasAnswered = false;
  readonly #servers: IRequestServer[] = [];

  constructor(
    { context, ownProcesses, path, cwd, env, args }: IClaudeCommand,
    onFrame: (frame: IFrame) => void = ignore,
  ) {
    this.#env = env;
    this.#child = context.spawn({
      command: path,
      args: [...STREAM_ARGUMENTS, ...args],
      cwd,
      // The CLI is told to report its state, because only its going idle shows that it has dealt with every subagent's
      // report.
      env: { ...env, ...STARTUP_FAILURE_ENVIRONMENT, CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1' },
      skipsText: true,
      onFrame: (value: unknown): void => {
        if (!this.#hasAnswered) this.startupFailure ??= readStartupFailure(value, env);
        const frame = parseFrame(value);
        if (frame && !this.#takeControlFrame(frame)) onFrame(frame);
      },
    });
    ownProcesses?.add(this.#child);
    this.ended = this.#child.ended.then((end) => {
      const error = this.startupFailure?.error ?? processEnded(CLAUDE, end);
      this.#calls.fail(error);
      return { error, isStopped: end.isStopped };
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  get dying(): Promise<unknown> {
    return this.#child.dying;
  }

  endWithController(): void {
    this.#child.endWithController();
  }

  send(frame: object): void {
    this.#child.send(frame);
  }

  control(subtype: string, fields: object = {}): Promise<unknown> {
    const id = randomUUID();
    const answer = this.#calls.expect(id);
    this.send({ type: 'control_request', request_id: id, request: { subtype, ...fields } });
    return answer;
  }

  respond(requestId: string, outcome: { response: object } | { error: string }): void {
    const subtype = 'error' in outcome ? 'error' : 'success';
    this.send({ type: 'control_response', response: { subtype, request_id: requestId, ...outcome } });
  }

  serve(server: IRequestServer): void {
    this.#servers.push(server);
  }

  /** Ends the processes that the CLI's commands have detached since this `processClock` time. */
  endDetachedSince(time: number): Promise<unknown> {
    return this.#child.endDetachedSince(time);
  }

  close(): Promise<void> {
    return stopOrThrow(CLAUDE, this.#child);
  }

  /**
   * Handles a message from the CLI that answers one of our control requests, or that is a control request for which a
   * handler is registered. Returns whether it handled the message.
   */
  #takeControlFrame(frame: IFrame): boolean {
    if (frame.type === 'control_request') {
      const answer = this.#servers.map((serve) => serve(frame.request)).find(Boolean);
      void answer?.then((response) => this.respond(frame.request_id, { response }));
      return answer !== undefined;
    }
    // The CLI also echoes our own responses, which match no call.
    const call = frame.type === 'control_response' && this.#calls.take(frame.response.request_id);
    if (!call) return false;
    this.#hasAnswered = true;
    this.startupFailure = undefined;
    const { subtype, response, error = '' } = frame.response;
    if (subtype === 'success') call.resolve(response);
    else call.reject(refusal(error, this.#env));
    return true;
  }
}

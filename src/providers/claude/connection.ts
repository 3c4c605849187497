import { randomUUID } from 'node:crypto';
import { HqError } from '../../contracts/errors.ts';
import type { IOwnedProcess } from '../../platform/owned-process.ts';
import { PendingCalls, processEnded, refused, stopOrThrow } from '../native-cli.ts';
import type { IProviderContext } from '../port.ts';
import { CLAUDE } from './cli.ts';
import { type IFrame, parseFrame } from './frames.ts';
import type { OwnProcesses } from './own-processes.ts';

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

export interface IClaudeLaunch {
  context: IProviderContext;
  ownProcesses: OwnProcesses;
  path: string;
  cwd: string;
  args: string[];
}

function refusal(reason: string = ''): HqError {
  if (!reason.startsWith('Server not found')) return refused(CLAUDE, 'the request', reason);
  return new HqError('JG_AGENT_HQ_NOT_FOUND', 'This thread has no MCP server of that name. See mcp-servers.', {
    nativeRejection: true,
  });
}

/** One `claude` process and its control channel. */
export class ClaudeConnection {
  /** Resolves when the process is gone, with the error that its unanswered calls got. */
  readonly ended: Promise<{ error: HqError; isStopped: boolean }>;
  readonly #child: IOwnedProcess;
  readonly #calls = new PendingCalls();

  constructor({ context, ownProcesses, path, cwd, args }: IClaudeLaunch, onFrame: (frame: IFrame) => void) {
    this.#child = context.spawn({
      command: path,
      args: [...STREAM_ARGUMENTS, ...args],
      cwd,
      // Only its going idle shows that the CLI has dealt with the report of every subagent.
      env: { ...context.env, CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1' },
      onFrame: (value: unknown): void => {
        const frame = parseFrame(value);
        // The CLI also echoes our own responses, which match no call.
        const call = frame?.type === 'control_response' && this.#calls.take(frame.response.request_id);
        if (!call) {
          if (frame) onFrame(frame);
          return;
        }
        const { subtype, response, error } = frame.response;
        if (subtype === 'success') call.resolve(response);
        else call.reject(refusal(error));
      },
    });
    ownProcesses.add(this.#child);
    this.ended = this.#child.ended.then((end) => {
      const error = processEnded(CLAUDE, end);
      this.#calls.fail(error);
      return { error, isStopped: end.isStopped };
    });
  }

  get dying(): Promise<unknown> {
    return this.#child.dying;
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

  close(): Promise<void> {
    return stopOrThrow(CLAUDE, this.#child);
  }
}

// Sends a single request over a controller's Unix socket. `link.ts` adds retries to this.

import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { AwakeTimer, ignore, onAbort, stoppable } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import { serializeRequest } from '../../shared/base/request-bounds.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { checkPrivate, systemCode, unlessMissing } from '../../shared/node/files.ts';
import { readJsonLines } from '../../shared/node/json-lines.ts';
import { BACKGROUND_REQUESTS } from '../contracts/background.ts';
import type { IHqRequest, IHqResponse } from '../contracts/commands.ts';
import type { IHqEvent } from '../contracts/events/events.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { ISocketRequest, ISocketResponse, ISocketStreamFrame } from '../contracts/socket.ts';
import { type IRuntimeOwner, readOwner } from '../system/state-root.ts';
import { withOwnUmask } from '../system/umask.ts';
import { RESPONSE_DEADLINE_MS } from './attempts.ts';
import type { IConnection, KeptConnections } from './kept-connections.ts';

/** How long to wait for a running controller to notice that its socket was deleted, and to listen again. */
const SOCKET_RETURN_MS = 2000;
const SOCKET_CHECK_MS = 25;

function notRunning(stateRoot: string, cause?: unknown): HqError {
  return new HqError(
    'JG_AGENT_HQ_RUNTIME_NOT_RUNNING',
    `No controller is running for ${stateRoot}. "jg-agent-hq serve" runs one.`,
    { cause },
  );
}

function transportError(stateRoot: string, cause: unknown): HqError {
  if (cause instanceof HqError) return cause;
  const code = systemCode(cause);
  if (code === 'ENOENT' || code === 'ECONNREFUSED') return notRunning(stateRoot, cause);
  if (code === 'EAGAIN')
    return new HqError('JG_AGENT_HQ_BUSY', 'The controller has too many connections waiting. Try again shortly.', {
      cause,
    });
  return new HqError('JG_AGENT_HQ_TRANSPORT_FAILED', 'The controller did not answer.', { cause });
}

/** Reads which controller owns a state root. It throws if none does. */
export function requireOwner(stateRoot: string): IRuntimeOwner {
  const owner = readOwner(stateRoot);
  if (owner === null || owner === 'unreadable') throw notRunning(stateRoot);
  return owner;
}

async function* readEvents(
  frames: AsyncGenerator<unknown, void>,
  fail: (cause: unknown) => void,
  close: () => void,
): AsyncGenerator<IHqEvent, void> {
  try {
    for await (const frame of frames as AsyncIterable<ISocketStreamFrame>) {
      if ('error' in frame) throw HqError.fromBody(frame.error);
      if ('isEnd' in frame) return;
      yield frame.event as IHqEvent;
    }
    throw new Error('The stream was cut');
  } catch (error) {
    fail(error);
  } finally {
    close();
  }
}

function open({ socketPath }: IRuntimeOwner): IConnection {
  unlessMissing(() => checkPrivate(dirname(socketPath), 'directory'));
  const socket = connect(socketPath).on('error', ignore);
  return { socket, frames: readJsonLines(socket, LIMITS.frameBytes) };
}

/**
 * Connects to a controller whose socket was deleted, waiting a moment for it to listen again. The new socket file
 * appears before it accepts connections, so only a connection shows that it is back.
 */
async function openOnceBack(stateRoot: string, owner: IRuntimeOwner): Promise<IConnection> {
  const { findProcess } = await import('../system/process-table.ts');
  for (let waitedMs = 0; waitedMs < SOCKET_RETURN_MS; waitedMs += SOCKET_CHECK_MS) {
    const current = readOwner(stateRoot);
    if (current === 'unreadable' || current?.runtimeEpoch !== owner.runtimeEpoch || !findProcess(owner.pid)) break;
    const connection = open(owner);
    if (await once(connection.socket, 'connect').catch(ignore)) return connection;
    await delay(SOCKET_CHECK_MS);
  }
  return open(owner);
}

/**
 * Whether a request may start a process, and so needs the client's environment. The most frequent requests only follow
 * a turn, and are sent without it.
 */
function mayStartProcess({ kind }: IHqRequest): boolean {
  return ![
    'subscribe',
    'inbox',
    'action-wait',
    'job-wait',
    'job-output',
    'batch-wait',
    'action-receipt',
    'approvals',
    'managed-thread',
    'agent-hook',
    'tool-calls-wait',
  ].includes(kind);
}

export interface ISocketSendOptions {
  signal?: AbortSignal | undefined;
  /** The environment of the threads that the request opens. Without it, they get the controller's own. */
  env?: IEnvironment;
  /**
   * A pool of connections to reuse. Only a caller that retries may pass one, since a pooled connection may have been
   * dropped.
   */
  kept?: KeptConnections | undefined;
}

/**
 * Sends one request to the run of the controller that `owner` describes. A controller that has replaced it refuses the
 * request.
 */
export async function requestOwner(
  stateRoot: string,
  owner: IRuntimeOwner,
  request: IHqRequest,
  { signal, env, kept }: ISocketSendOptions = {},
): Promise<IHqResponse> {
  const head: Omit<ISocketRequest, 'request'> = {
    schemaVersion: 1,
    mayKeep: kept !== undefined,
    runtimeEpoch: owner.runtimeEpoch,
    ...(env && mayStartProcess(request) && { env: withOwnUmask(env) }),
  };
  const line = `${JSON.stringify(head).slice(0, -1)},"request":${serializeRequest(request)}}\n`;
  // A subscription would use a kept connection up, and the controller would have to trace the next one's sender again.
  const reused = request.kind === 'subscribe' || BACKGROUND_REQUESTS.has(request) ? undefined : kept?.take(owner);
  const { socket, frames } =
    reused ?? (existsSync(owner.socketPath) ? open(owner) : await openOnceBack(stateRoot, owner));
  const stopWatching = onAbort(signal, () => socket.destroy());
  let isClosed = false;
  const close = (): void => {
    isClosed = true;
    stopWatching();
    socket.destroy();
  };
  const deadline = new AwakeTimer(RESPONSE_DEADLINE_MS, () => socket.destroy());
  if (BACKGROUND_REQUESTS.has(request)) for (const handle of [socket, deadline]) handle.unref();
  try {
    socket.write(line);
    const response = (await frames.next()).value as ISocketResponse | undefined;
    if (response && 'error' in response) throw HqError.fromBody(response.error);
    if (response?.runtimeEpoch !== owner.runtimeEpoch || response.kind !== request.kind)
      throw new Error('No matching response');
    if (response.kind !== 'subscribe') {
      stopWatching();
      if (kept && response.isKept && !socket.destroyed) kept.keep(owner, { socket, frames });
      else close();
      return { kind: response.kind, result: response.result } as IHqResponse;
    }
    const fail = (cause: unknown): void => {
      if (!isClosed && !signal?.aborted) throw transportError(stateRoot, cause);
    };
    return { kind: 'subscribe', result: stoppable(readEvents(frames, fail, close), close) };
  } catch (error) {
    close();
    if (!(error instanceof HqError)) kept?.clear();
    throw transportError(stateRoot, error);
  } finally {
    deadline.clear();
  }
}

import { once } from 'node:events';
import { realpath } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { z } from 'zod';
import { deferred } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { Redactor } from '../../../shared/node/redact.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { projectDirectoryOf } from '../../system/project-directory.ts';
import { parseCliJson, runCli } from '../cli-command.ts';
import { processEnded, stopOrThrow } from '../cli-errors.ts';
import type { IProviderContext } from '../port-context.ts';
import { apiKeyArguments } from './api-key.ts';
import { CODEX, codexHome } from './cli.ts';

const HANDSHAKE_MS = 10_000;

export interface ITransport {
  /** Whether other clients use the same server, which then also outlives us. */
  isShared: boolean;
  pid?: number | undefined;
  send(message: object): void;
  dying: Promise<unknown>;
  ended: Promise<{ error: HqError; isStopped: boolean }>;
  /** Ends a server of our own that has hung, or the connection to a shared one. */
  giveUp(): void;
  close(): Promise<void>;
}

/** Opens a transport whose messages go to `receive`. If that throws, the transport ends. */
export type ITransportOpener = (receive: (message: unknown) => void) => Promise<ITransport>;

/**
 * Removes secrets from a refusal, whose reason is shown to callers. Only the transport knows the environment that it
 * could quote.
 */
function redactRefusal(message: unknown, env: IEnvironment): unknown {
  const error = (message as { error?: { message?: unknown } } | null)?.error;
  if (typeof error?.message === 'string') error.message = new Redactor(env).whole(error.message);
  return message;
}

export function stdioTransport(
  path: string,
  context: Pick<IProviderContext, 'env' | 'spawn'>,
  moreArguments: string[] = [],
): ITransportOpener {
  return async (receive: (message: unknown) => void): Promise<ITransport> => {
    const child = context.spawn({
      command: path,
      // Without `thread_unload_delay_secs=0`, a closed thread stays locked for a minute, and no terminal can continue
      // it.
      args: ['app-server', '-c', 'thread_unload_delay_secs=0', ...apiKeyArguments(context.env), ...moreArguments],
      cwd: projectDirectoryOf(context.env),
      env: context.env,
      skipsText: true,
      onFrame: (message: unknown): void => receive(redactRefusal(message, context.env)),
    });
    return {
      isShared: false,
      pid: child.pid,
      send: child.send,
      dying: child.dying,
      giveUp: (): void => void child.stop('stopped answering, and was ended'),
      ended: child.ended.then((end) => ({ error: processEnded(CODEX, end), isStopped: end.isStopped })),
      close: (): Promise<void> => stopOrThrow(CODEX, child),
    };
  };
}

async function startDaemon(path: string, env: IEnvironment): Promise<string> {
  const output = await runCli(CODEX, path, ['app-server', 'daemon', 'start'], env);
  // The socket path that Codex prints is resolved, since it is a link and can be too long for a socket address.
  return realpath(parseCliJson(output, z.object({ socketPath: z.string() })).socketPath);
}

/** The link to the daemon's socket, which is there while one runs. */
export function daemonSocketPath(env: IEnvironment): string {
  return join(codexHome(env), 'app-server-control', 'app-server-control.sock');
}

/** A transport to the daemon, which it starts if need be. */
export function daemonTransport(path: string, env: IEnvironment): ITransportOpener {
  return socketTransport(() => startDaemon(path, env), env);
}

/** A transport to the daemon, which fails unless one is running. */
export function runningDaemonTransport(env: IEnvironment): ITransportOpener {
  return socketTransport(() => realpath(daemonSocketPath(env)), env);
}

function socketTransport(findSocket: () => Promise<string>, env: IEnvironment): ITransportOpener {
  return async (receive: (message: unknown) => void): Promise<ITransport> => {
    const [socketPath, { WebSocket }] = await Promise.all([findSocket(), import('ws')]);
    const socket = new WebSocket(`ws+unix://${socketPath}:/`, {
      createConnection: () => connect(socketPath),
      maxPayload: LIMITS.frameBytes,
      perMessageDeflate: false,
      handshakeTimeout: HANDSHAKE_MS,
    });
    const ended = deferred<{ error: HqError; isStopped: boolean }>();
    const end = (cause?: unknown): void => {
      const message = 'The connection to the Codex daemon was lost. The daemon may still be running the thread.';
      ended.resolve({ error: new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause }), isStopped: false });
      socket.terminate();
    };
    socket.on('error', end).on('close', end);
    socket.on('message', (data: Buffer): void => {
      try {
        receive(redactRefusal(JSON.parse(data.toString()), env));
      } catch (error) {
        end(error);
      }
    });
    await once(socket, 'open');
    return {
      isShared: true,
      send: (message: object): void => socket.send(JSON.stringify(message)),
      dying: ended.promise,
      giveUp: (): void => end('It stopped answering'),
      ended: ended.promise,
      close: async (): Promise<void> => end(),
    };
  };
}

import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { awakeTimeout } from '../../../shared/base/async.ts';
import { realPathOf, systemCode } from '../../../shared/node/files.ts';
import { watchDirectory } from '../../../shared/node/watch.ts';
import type { IObservedSession, IObserverContext, ISessionObserver } from '../port-history.ts';
import { CodexConnection } from './connection.ts';
import { listAll } from './lists.ts';
import type { IServerMessage } from './rpc.ts';
import { type IStatus, type IThread, readThread, StatusSchema, stateOf, ThreadSchema } from './threads.ts';
import { daemonSocketPath, runningDaemonTransport } from './transport.ts';

/**
 * How long to wait before joining a new daemon. It labels all its threads with the name of its first client, which
 * should be the one that started it.
 */
const JOIN_DELAY_MS = 1000;

const StartedSchema = z.object({ thread: ThreadSchema });
const ChangeSchema = z.object({ threadId: z.string(), status: StatusSchema });

/** Joins the shared daemon whenever one runs, and follows what it broadcasts. It subscribes to no thread. */
export class CodexObserver implements ISessionObserver {
  readonly #context: IObserverContext;
  readonly #closing = new AbortController();
  readonly #stopWatching: () => void;
  /** The threads that the daemon has loaded, by ID. The value is null for a thread that is not a session of its own. */
  readonly #loaded = new Map<string, IObservedSession | null>();
  #connection: CodexConnection | undefined;
  /** Serializes joining and the notifications, so that a thread's states are reported in order. */
  #steps: Promise<void> = Promise.resolve();
  #joinTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(context: IObserverContext) {
    this.#context = context;
    this.#stopWatching = watchDirectory(dirname(daemonSocketPath(context.env)), (): void => {
      clearTimeout(this.#joinTimer);
      this.#joinTimer = setTimeout(() => void this.refresh(), JOIN_DELAY_MS).unref();
    });
    void this.refresh();
  }

  /**
   * Joins the daemon if one is running and we are not connected. While we are, the daemon sends each change, so there
   * is nothing to refresh.
   */
  refresh(): Promise<void> {
    return this.#step(async (): Promise<void> => {
      if (!this.#connection && existsSync(daemonSocketPath(this.#context.env))) await this.#join();
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#stopWatching();
    clearTimeout(this.#joinTimer);
    await this.#connection?.close();
    await this.#steps;
  }

  #step(task: () => Promise<void>): Promise<void> {
    const { signal } = this.#closing;
    this.#steps = this.#steps
      .then(() => (signal.aborted ? undefined : task()))
      .catch((error: unknown): void => {
        // A daemon that was killed leaves its socket behind.
        const isAbsent = systemCode(error) === 'ECONNREFUSED' || systemCode(error) === 'ENOENT';
        if (!isAbsent && !signal.aborted) this.#context.log('The Codex daemon could not be observed', error);
      });
    return this.#steps;
  }

  async #join(): Promise<void> {
    const { env, timeoutMs, report } = this.#context;
    const signal = AbortSignal.any([this.#closing.signal, awakeTimeout(timeoutMs)]);
    const connection = await CodexConnection.open(runningDaemonTransport(env), signal, timeoutMs);
    this.#connection = connection;
    connection.onNotification({
      receive: (message: IServerMessage): void => void this.#step(() => this.#receive(connection, message)),
      lost: (): void =>
        void this.#step(async (): Promise<void> => {
          this.#connection = undefined;
          this.#loaded.clear();
          report(null);
        }),
    });
    try {
      for await (const threadId of listAll(connection, { method: 'thread/loaded/list', params: {}, row: z.string() }))
        await this.#learn(await readThread(connection, threadId).catch(() => null));
    } catch (error) {
      await connection.close();
      throw error;
    }
    this.#report();
  }

  async #learn(thread: IThread | null): Promise<void> {
    if (!thread) return;
    const isSession = !thread.ephemeral && thread.parentThreadId === null;
    const session = { nativeId: thread.id, workspaceRoot: await realPathOf(thread.cwd), terminal: null };
    this.#loaded.set(thread.id, isSession ? { ...session, state: 'unknown' } : null);
    this.#setStatus(thread.id, thread.status);
  }

  #setStatus(threadId: string, status: IStatus): void {
    const session = this.#loaded.get(threadId);
    if (status.type === 'notLoaded') this.#loaded.delete(threadId);
    else if (session) this.#loaded.set(threadId, { ...session, state: stateOf(status) });
  }

  async #receive(connection: CodexConnection, { method, params }: IServerMessage): Promise<void> {
    if (method === 'thread/started') await this.#learn(StartedSchema.parse(params).thread);
    else if (method === 'thread/status/changed') {
      const { threadId, status } = ChangeSchema.parse(params);
      if (status.type !== 'notLoaded' && !this.#loaded.has(threadId))
        await this.#learn(await readThread(connection, threadId));
      this.#setStatus(threadId, status);
    } else return;
    this.#report();
  }

  #report(): void {
    this.#context.report([...this.#loaded.values()].filter((session) => session !== null));
  }
}

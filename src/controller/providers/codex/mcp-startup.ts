import { z } from 'zod';
import { ignore } from '../../../shared/base/async.ts';
import type { IMcpServer } from '../../contracts/catalog/catalog.ts';
import type { CodexConnection } from './connection.ts';

const StartupSchema = z.object({ threadId: z.string(), name: z.string(), status: z.string() });
const ClosedSchema = z.object({ threadId: z.string() });

const STATES: Partial<Record<string, IMcpServer['state']>> = {
  starting: 'pending',
  ready: 'connected',
  failed: 'failed',
  cancelled: 'failed',
};

export type IMcpStartupStates = ReadonlyMap<string, IMcpServer['state']>;

/**
 * Tracks the start-up states that Codex announces for each thread's MCP servers. The first announcement can arrive
 * before we know the thread's ID.
 */
export class McpStartup {
  static readonly #byConnection = new WeakMap<CodexConnection, McpStartup>();
  readonly #threads = new Map<string, Map<string, IMcpServer['state']>>();

  /** The tracker of a connection. The first call starts its listening, so make it before a thread is opened. */
  static of(connection: CodexConnection): McpStartup {
    const startup = McpStartup.#byConnection.get(connection) ?? new McpStartup(connection);
    McpStartup.#byConnection.set(connection, startup);
    return startup;
  }

  private constructor(connection: CodexConnection) {
    connection.onNotification({ receive: ({ method, params }) => this.#receive(method, params), lost: ignore });
  }

  statesOf(threadId: string): IMcpStartupStates {
    return this.#threads.get(threadId) ?? new Map();
  }

  #receive(method: string, params: unknown): void {
    if (method === 'thread/closed') this.#threads.delete(ClosedSchema.safeParse(params).data?.threadId ?? '');
    const news = method === 'mcpServer/startupStatus/updated' && StartupSchema.safeParse(params).data;
    if (!news) return;
    const states = this.#threads.get(news.threadId) ?? new Map();
    this.#threads.set(news.threadId, states.set(news.name, STATES[news.status] ?? 'unknown'));
  }
}

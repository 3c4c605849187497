import { ignore } from '../../../shared/base/async.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { CodexConnection } from './connection.ts';
import type { CodexLink } from './link.ts';

/** How many servers are kept after their last thread has closed. Each takes over 100 MB. */
const IDLE_SERVERS = 2;

/**
 * The servers that run our threads. Codex has no environment for a thread: its commands, hooks, MCP servers and model
 * requests all use the server's. So threads share a server only when their environments are the same.
 */
export class CodexServers {
  /** The servers by environment, least recently used first. */
  readonly #links = new Map<string, CodexLink>();
  readonly #closing = new Set<Promise<void>>();
  readonly #createLink: (env: IEnvironment) => CodexLink;

  constructor(createLink: (env: IEnvironment) => CodexLink) {
    this.#createLink = createLink;
  }

  get connections(): CodexConnection[] {
    return [...this.#links.values()].flatMap(({ current }) => current ?? []);
  }

  /** The link to an environment's server. Use it at once, since an idle one may be dropped. */
  for(env: IEnvironment): CodexLink {
    const key = JSON.stringify(env);
    const link = this.#links.get(key) ?? this.#createLink(env);
    this.#links.delete(key);
    this.closeIdle(IDLE_SERVERS - 1);
    this.#links.set(key, link);
    return link;
  }

  /** The server that has a thread open, if one does. */
  of(threadId: string): CodexLink | undefined {
    return [...this.#links.values()].find(({ current }) => current?.isListeningTo(threadId));
  }

  /** Ends the servers that are not in use, except for the `keptCount` most recently used. */
  closeIdle(keptCount: number): void {
    const idle = [...this.#links].filter(([, link]) => !link.isInUse);
    for (const [key, link] of idle.slice(0, Math.max(0, idle.length - keptCount))) {
      const closing: Promise<void> = link.close().then(() => void this.#closing.delete(closing));
      closing.catch(ignore);
      this.#closing.add(closing);
      this.#links.delete(key);
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#closing, ...[...this.#links.values()].map((link) => link.close())]);
  }
}

import type { IMcpResource, IMcpServer, IMcpTool } from '../../contracts/catalog/catalog.ts';
import { followLogin, type IPendingLogin } from './login.ts';
import type { ThreadLink } from './thread-link.ts';

/** A thread's MCP servers. A change needs the thread to be idle. */
export class ThreadMcp {
  readonly #link: ThreadLink;
  readonly #threadId: string;

  constructor(link: ThreadLink) {
    this.#link = link;
    this.#threadId = link.threadId;
  }

  async servers(): Promise<IMcpServer[]> {
    await this.#link.open();
    return this.#link.channel.readCatalog({ kind: 'mcp-servers', threadId: this.#threadId });
  }

  async tools(serverName: string): Promise<IMcpTool[]> {
    await this.#link.open();
    return this.#link.channel.readCatalog({ kind: 'mcp-tools', threadId: this.#threadId, serverName });
  }

  async resources(serverName: string): Promise<IMcpResource[]> {
    await this.#link.open();
    return this.#link.channel.readCatalog({ kind: 'mcp-resources', threadId: this.#threadId, serverName });
  }

  async reload(): Promise<void> {
    await this.#link.perform({ kind: 'mcp-reload', threadId: this.#threadId });
  }

  async reconnect(serverName: string): Promise<void> {
    await this.#link.perform({ kind: 'mcp-reconnect', threadId: this.#threadId, serverName });
  }

  /** Claude Code saves this for the whole project, so its other sessions there see it too. */
  async setEnabled(serverName: string, isEnabled: boolean): Promise<void> {
    await this.#link.perform({ kind: 'mcp-set-enabled', threadId: this.#threadId, serverName, isEnabled });
  }

  async login(serverName: string): Promise<IPendingLogin> {
    return followLogin(
      this.#link.channel,
      await this.#link.act({ kind: 'mcp-login', threadId: this.#threadId, serverName }),
    );
  }
}

import type { IMcpResource, IMcpServer, IMcpTool } from '../../contracts/catalog/catalog.ts';
import { followLogin, type IPendingLogin } from './login.ts';
import type { ThreadLink } from './thread-link.ts';

/**
 * A thread's MCP servers. It is a thread's `mcp`. A change needs the thread to be idle.
 *
 * @example
 * for (const { name } of await thread.mcp.servers()) console.log(name, (await thread.mcp.tools(name)).length);
 */
export class ThreadMcp {
  readonly #link: ThreadLink;
  readonly #threadId: string;

  constructor(link: ThreadLink) {
    this.#link = link;
    this.#threadId = link.threadId;
  }

  /** Lists the servers, with the state of each. */
  async servers(): Promise<IMcpServer[]> {
    await this.#link.open();
    return this.#link.channel.readCatalog({ kind: 'mcp-servers', threadId: this.#threadId });
  }

  /** Lists the tools of one server. */
  async tools(serverName: string): Promise<IMcpTool[]> {
    await this.#link.open();
    return this.#link.channel.readCatalog({ kind: 'mcp-tools', threadId: this.#threadId, serverName });
  }

  /** Lists the resources of one server. */
  async resources(serverName: string): Promise<IMcpResource[]> {
    await this.#link.open();
    return this.#link.channel.readCatalog({ kind: 'mcp-resources', threadId: this.#threadId, serverName });
  }

  /** Has the agent read its MCP settings again. */
  async reload(): Promise<void> {
    await this.#link.perform({ kind: 'mcp-reload', threadId: this.#threadId });
  }

  /** Connects to one server again, as after it failed. */
  async reconnect(serverName: string): Promise<void> {
    await this.#link.perform({ kind: 'mcp-reconnect', threadId: this.#threadId, serverName });
  }

  /**
   * Turns a server on or off. Claude Code saves this for the whole project, so it also affects its other sessions
   * there.
   */
  async setEnabled(serverName: string, isEnabled: boolean): Promise<void> {
    await this.#link.perform({ kind: 'mcp-set-enabled', threadId: this.#threadId, serverName, isEnabled });
  }

  /** Starts a sign-in to a server that uses OAuth. */
  async login(serverName: string): Promise<IPendingLogin> {
    return followLogin(
      this.#link.channel,
      await this.#link.act({ kind: 'mcp-login', threadId: this.#threadId, serverName }),
    );
  }
}

import { randomBytes } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ownCommand } from '../../../shared/node/build.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { ILog } from '../../../shared/node/log.ts';
import type { IBridgeCredential } from '../../contracts/tasks/bridge.ts';
import { AGENT_TOOLS_SERVER, BRIDGE_FILE_VARIABLE } from '../../contracts/tasks/bridge.ts';
import { toMcpTools } from '../../providers/mcp-tools.ts';
import type { IAgentToolDescriptor, IAgentToolsLease } from '../../providers/port-tools.ts';

interface ICallingSession {
  provider: string;
  nativeId: string;
}

/**
 * The system's temporary folder, or /tmp if that is gone. The controller can outlive the TMPDIR of whatever started it.
 */
function temporaryFolder(): string {
  return existsSync(tmpdir()) ? tmpdir() : '/tmp';
}

/**
 * The tokens with which `agent-bridge` processes prove their session. A token is kept only in memory and in a file
 * outside the state root.
 */
export class Credentials {
  readonly #stateRoot: string;
  readonly #log: ILog;
  /**
   * The start of each credential folder's name. It is derived from the state root, so that the next controller can
   * remove what a killed one left.
   */
  readonly #prefix: string;
  readonly #leases = new Map<string, { session(): ICallingSession; directory: string }>();

  constructor(stateRoot: string, log: ILog) {
    this.#stateRoot = stateRoot;
    this.#log = log;
    this.#prefix = `jg-agent-hq-bridge-${sha256(stateRoot).slice(0, 16)}-`;
    this.#removeLeftovers();
  }

  lease(session: () => ICallingSession, descriptors: readonly IAgentToolDescriptor[]): IAgentToolsLease {
    const token = randomBytes(32).toString('base64url');
    const directory = mkdtempSync(join(temporaryFolder(), this.#prefix));
    const path = join(directory, 'credential.json');
    const tools = toMcpTools(descriptors);
    this.#leases.set(token, { session, directory });
    writeFileSync(path, JSON.stringify({ stateRoot: this.#stateRoot, token, tools } satisfies IBridgeCredential), {
      mode: 0o600,
    });
    const [command, ...args] = [...ownCommand(), 'agent-bridge'] as const;
    return {
      server: { name: AGENT_TOOLS_SERVER, command, args, env: { [BRIDGE_FILE_VARIABLE]: path } },
      revoke: (): void => this.#revoke(token),
    };
  }

  sessionOf(token: string): ICallingSession | undefined {
    return this.#leases.get(token)?.session();
  }

  revokeAll(): void {
    for (const token of this.#leases.keys()) this.#revoke(token);
  }

  #revoke(token: string): void {
    const lease = this.#leases.get(token);
    this.#leases.delete(token);
    if (lease) this.#tidy(() => rmSync(lease.directory, { recursive: true, force: true }));
  }

  #removeLeftovers(): void {
    this.#tidy((): void => {
      for (const name of readdirSync(temporaryFolder()))
        if (name.startsWith(this.#prefix)) rmSync(join(temporaryFolder(), name), { recursive: true });
    });
  }

  /** Runs a removal, and only logs a failure: a file that stays behind holds a token that no longer works. */
  #tidy(remove: () => void): void {
    try {
      remove();
    } catch (error) {
      this.#log('A credential file could not be removed', error);
    }
  }
}

import { derivedUuid, sha256 } from '../../shared/node/hash.ts';

/** How many characters at the end of a UUID are replaced with the checksum. */
const CHECKSUM_LENGTH = 8;

/**
 * Makes the IDs of the actions that `mcp serve` sends. Each ends with a checksum of its start and of the server's
 * modes, so the ledger itself shows which threads and turns came from a server with the same modes. A caller chooses
 * only the key, which is hashed. A thread's metadata could not show that, since it can be changed. Ledgers hold these IDs, so the recipe must not change.
 */
export class ActionIds {
  readonly #workspaceRoot: string;
  readonly #modes: string;

  constructor(workspaceRoot: string, modes: string) {
    this.#workspaceRoot = workspaceRoot;
    this.#modes = modes;
  }

  /** The ID of the input, or of the steering, that a caller's key stands for. */
  input(key: string): string {
    return this.#derive(key, 'input');
  }

  /** The ID of one attempt at creating the thread for a caller's key. */
  creation(key: string, attempt: number): string {
    return this.#derive(key, `thread-create/${attempt}`);
  }

  /** Whether a server with these modes made the ID. */
  isOwn(actionId: string): boolean {
    return actionId === this.#withChecksum(actionId);
  }

  #derive(key: string, purpose: string): string {
    return this.#withChecksum(derivedUuid(sha256(JSON.stringify([this.#workspaceRoot, key])), `mcp-serve/${purpose}`));
  }

  #withChecksum(uuid: string): string {
    const start = uuid.slice(0, -CHECKSUM_LENGTH);
    return start + sha256(`${start}/${this.#modes}`).slice(0, CHECKSUM_LENGTH);
  }
}

// Keeps the environment of whoever starts work that must outlive the controller, for as long as that work is open. Each is a
// file of its own, encrypted as a thread's variables are, so that no snapshot has it and deleting it leaves no trace.

import { createHmac } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { ensurePrivateDirectory, unlessMissing, writePrivateFile } from '../../shared/node/files.ts';
import { statePaths } from '../system/state-root.ts';
import { sealAll, unsealAll } from './threads/sealed-setup.ts';

export class StoredEnvironments {
  readonly #folder: string;
  readonly #actionKey: Uint8Array;
  readonly #users: (() => Promise<string[]>)[] = [];
  /** Rises when a use begins and when it ends, so that `dropUnused` notices one that the store has not recorded yet. */
  #changeCount = 0;
  #useCount = 0;

  constructor(stateRoot: string, actionKey: Uint8Array) {
    this.#folder = statePaths(stateRoot).environments;
    this.#actionKey = actionKey;
  }

  /** Stores an environment, and calls `record` with its key. With no environment, the key is null. */
  async use<Value>(env: IEnvironment | undefined, record: (key: string | null) => Promise<Value>): Promise<Value> {
    if (!env) return record(null);
    const key = createHmac('sha256', this.#actionKey).update(JSON.stringify(env)).digest('hex').slice(0, 32);
    ensurePrivateDirectory(this.#folder);
    if (!this.load(key))
      writePrivateFile(join(this.#folder, key), JSON.stringify(sealAll(this.#actionKey, { env })), { isDurable: true });
    this.#useCount++;
    this.#changeCount++;
    try {
      return await record(key);
    } finally {
      this.#useCount--;
      this.#changeCount++;
    }
  }

  /** Undefined for a null key, and for one whose file is gone, as in a restored snapshot. */
  load(key: string | null): IEnvironment | undefined {
    const text = key && unlessMissing(() => readFileSync(join(this.#folder, key), 'utf8'));
    return text ? unsealAll<IEnvironment>(this.#actionKey, JSON.parse(text)).env : undefined;
  }

  /** Adds a feature's list of the keys that it still needs. */
  keepThoseOf(list: () => Promise<string[]>): void {
    this.#users.push(list);
  }

  async dropUnused(): Promise<void> {
    const names = unlessMissing(() => readdirSync(this.#folder)) ?? [];
    if (names.length === 0) return;
    const changeCount = this.#changeCount;
    const kept = new Set((await Promise.all(this.#users.map((list) => list()))).flat());
    if (this.#useCount > 0 || changeCount !== this.#changeCount) return;
    for (const name of names) if (!kept.has(name)) rmSync(join(this.#folder, name), { force: true });
  }
}

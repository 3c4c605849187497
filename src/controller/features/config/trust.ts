// Decides which settings of a project's file need a person's trust, and keeps what was trusted.

import { dirname } from 'node:path';
import { sha256 } from '../../../shared/node/hash.ts';
import { isStrictestSetting } from '../../contracts/threads/setup-rights.ts';
import type { ICore } from '../../core/index.ts';
import { type IConfigSource, projectFolders } from './files.ts';
import type { ISetting } from './parse.ts';
import type { CONFIG_STORE, ITrustRecord } from './store.ts';

export type IConfigServices = ICore<typeof CONFIG_STORE.operations>;

/** The settings that run nothing and grant nothing. Any other needs trust, so a new one does until it is listed here. */
const HARMLESS = [
  'deny',
  'unmatched',
  'model',
  'effort',
  'developerInstructions',
  'worktree',
  'base',
  'checkpoints',
  'metadata',
  'include',
  'timeout',
];

export function grantsRight({ section, name, value }: ISetting): boolean {
  // A price of nothing would lift a limit on cost.
  if (section === 'prices') return true;
  // These would take away a protection that the user's own file asks for.
  if (['worktree', 'checkpoints'].includes(name) && value === false) return true;
  return !HARMLESS.includes(name) && !((name === 'sandbox' || name === 'permissionMode') && isStrictestSetting(value));
}

export function denialsIn({ settings }: IConfigSource): string[] {
  return settings
    .filter(({ section, name }) => section === 'rules' && name === 'deny')
    .map(({ value }) => String(value));
}

export function digestOf(...facts: unknown[]): string {
  return sha256(JSON.stringify(facts)).slice(0, 32);
}

/** The hash of what a file runs and grants. Comments, layout and the other settings do not change it. */
export function rightsDigestOf({ settings }: IConfigSource): string {
  const keyOf = ({ section, name, entry }: ISetting): string => JSON.stringify([section, name, entry]);
  const rights = settings.filter(grantsRight).map((setting): [string, unknown] => [keyOf(setting), setting.value]);
  return digestOf(rights.sort(([a], [b]) => Number(a > b) - Number(a < b)));
}

/** The ledger's records of trust, with a copy in memory, since every tool call asks for the denials. */
export class TrustRecords {
  readonly #store: IConfigServices['store'];
  readonly #records = new Map<string, ITrustRecord>();

  constructor(store: IConfigServices['store']) {
    this.#store = store;
  }

  async load(): Promise<void> {
    for (const record of await this.#store.call('listTrustRecords', undefined))
      this.#records.set(record.folder, record);
  }

  trustedDigestOf({ path }: IConfigSource): string | null {
    return this.#recordOf(dirname(path)).trustedDigest;
  }

  /** Every denial that the project's file has, or has had since it was last trusted. */
  denialsOf(workspaceRoot: string): string[] {
    return this.#records.size === 0
      ? []
      : projectFolders(workspaceRoot).flatMap((folder) => this.#recordOf(folder).denials);
  }

  async keepDenials(project: IConfigSource): Promise<void> {
    const record = this.#recordOf(dirname(project.path));
    const denials = [...new Set([...record.denials, ...denialsIn(project)])];
    if (denials.length > record.denials.length) await this.#save([{ ...record, denials }]);
  }

  /** Trusts the file as it is, and lifts the denials that it no longer has. */
  trust(workspaceRoot: string, project: IConfigSource): Promise<void> {
    const others = projectFolders(workspaceRoot).map((folder) => ({ folder, trustedDigest: null, denials: [] }));
    const own = { folder: dirname(project.path), trustedDigest: rightsDigestOf(project), denials: denialsIn(project) };
    return this.#save([...others, own]);
  }

  revoke({ path }: IConfigSource): Promise<void> {
    return this.#save([{ ...this.#recordOf(dirname(path)), trustedDigest: null }]);
  }

  #recordOf(folder: string): ITrustRecord {
    return this.#records.get(folder) ?? { folder, trustedDigest: null, denials: [] };
  }

  async #save(records: ITrustRecord[]): Promise<void> {
    await this.#store.call('saveTrustRecords', records);
    for (const record of records) this.#records.set(record.folder, record);
  }
}

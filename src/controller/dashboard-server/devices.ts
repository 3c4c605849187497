// The paired devices. Each is a file with the hashes of its two secrets, and deleting that file revokes it.

import { randomBytes, randomInt, randomUUID } from 'node:crypto';
import { readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import {
  ensurePrivateDirectory,
  readRecord,
  syncDirectory,
  unlessMissing,
  writePrivateFile,
} from '../../shared/node/files.ts';
import { sha256 } from '../../shared/node/hash.ts';
import { type IDevice, type IPairing, type IPushAddress, PAIRING_FRAGMENT } from '../contracts/inbox/page.ts';
import { saveCode, takeCode } from '../gateway/one-use-codes.ts';
import type { IDashboardPaths } from './folder.ts';

/** Crockford's base 32, which has no two characters that look alike. Twelve of them make 60 bits. */
const CODE_CHARACTERS = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
const CODE_LENGTH = 12;
const DEVICE_ID = /^[\da-f-]{36}$/;

interface IDeviceRecord extends Pick<IDevice, 'id' | 'name' | 'pairedAt'> {
  /** Of its cookie's secret and its page key together. */
  hash: string;
}

export type IPushRecord = IPushAddress & NonNullable<IDevice['push']>;

/** A code as a person may type it: in any case, with or without its hyphens, and with letters for the digits that they resemble. */
function normalizeCode(typed: string): string {
  return typed
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[^A-Z\d]/g, '')
    .replaceAll('O', '0')
    .replace(/[IL]/g, '1');
}

export class Devices {
  readonly #paths: IDashboardPaths;

  constructor(paths: IDashboardPaths) {
    this.#paths = paths;
  }

  list(): IDevice[] {
    const ids = (unlessMissing(() => readdirSync(this.#paths.devices)) ?? []).filter((name) => DEVICE_ID.test(name));
    const devices = ids.flatMap((id): IDevice[] => {
      const record = readRecord<IDeviceRecord>(this.#pathOf(id));
      const lastSeenAt = statSync(this.#pathOf(id), { throwIfNoEntry: false })?.mtimeMs;
      if (!record || !lastSeenAt) return [];
      const saved = this.pushOf(id);
      const push = saved
        ? { tellsEndings: saved.tellsEndings, showsDetail: saved.showsDetail, problem: saved.problem }
        : null;
      return [{ id, name: record.name, pairedAt: record.pairedAt, lastSeenAt: Math.round(lastSeenAt), push }];
    });
    return devices.sort((a, b) => a.pairedAt - b.pairedAt);
  }

  newPairing(origin: string): IPairing {
    const plain = Array.from({ length: CODE_LENGTH }, () => CODE_CHARACTERS[randomInt(CODE_CHARACTERS.length)]).join(
      '',
    );
    const code = saveCode(this.#paths.pairingCodes, plain).replace(/(.{4})(?=.)/g, '$1-');
    return { code, link: `${origin}/${PAIRING_FRAGMENT}${code}` };
  }

  /** Uses a code up, and gives the new device's secrets. Undefined if the code is not valid. */
  pair(code: string, name: string): { cookie: string; pageKey: string } | undefined {
    if (!takeCode(this.#paths.pairingCodes, normalizeCode(code))) return undefined;
    const id = randomUUID();
    const [secret, pageKey] = [randomBytes(32).toString('base64url'), randomBytes(32).toString('base64url')];
    const record: IDeviceRecord = { id, name, pairedAt: Date.now(), hash: sha256(`${secret} ${pageKey}`) };
    ensurePrivateDirectory(this.#paths.devices);
    writePrivateFile(this.#pathOf(id), JSON.stringify(record), { isDurable: true });
    return { cookie: `${id}.${secret}`, pageKey };
  }

  /** The ID of the device that has these secrets, if it is still paired. */
  identify(cookie: string, pageKey: string): string | undefined {
    const [id = '', secret] = cookie.split('.');
    return DEVICE_ID.test(id) && readRecord<IDeviceRecord>(this.#pathOf(id))?.hash === sha256(`${secret} ${pageKey}`)
      ? id
      : undefined;
  }

  /** It changes only the file's time, since writing the file could bring back a device that has just been revoked. */
  noteSeen(id: string): void {
    unlessMissing(() => utimesSync(this.#pathOf(id), new Date(), new Date()));
  }

  revoke(id: string): void {
    if (!DEVICE_ID.test(id)) return;
    rmSync(this.#pathOf(id), { force: true });
    this.setPush(id, null);
    unlessMissing(() => syncDirectory(this.#paths.devices));
  }

  dropUnusedCodes(): void {
    rmSync(this.#paths.pairingCodes, { recursive: true, force: true });
  }

  pushOf(id: string): IPushRecord | undefined {
    return readRecord(`${this.#pathOf(id)}.push`);
  }

  setPush(id: string, push: IPushRecord | null): void {
    if (push) writePrivateFile(`${this.#pathOf(id)}.push`, JSON.stringify(push));
    else rmSync(`${this.#pathOf(id)}.push`, { force: true });
  }

  #pathOf(id: string): string {
    return join(this.#paths.devices, id);
  }
}

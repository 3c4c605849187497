// Hashes and checks passwords with scrypt. It runs two at a time, and refuses more when too many are waiting.

import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { Lanes } from '../../../shared/base/async.ts';
import { HubError } from '../../contracts/index.ts';

/** scrypt's N, r and p, from OWASP's password storage guide. Each hash records its own, so these can change. */
const COST = [2 ** 15, 8, 3];
const MAX_MEMORY = 64 * 1024 * 1024;
const AT_ONCE = 2;
const MAX_WAITING = 32;
/** Checked when there is no hash, so that an unknown address takes as long to refuse as a wrong password. */
const PLACEHOLDER_HASH = ['scrypt', ...COST, '', ''].join('$');

const lanes = new Lanes();
let started = 0;
let finished = 0;

function derive(password: string, salt: string, [N, r, p]: number[]): Promise<Buffer> {
  if (started - finished >= MAX_WAITING)
    throw new HubError('password_busy', 'The hub is checking too many passwords. Try again shortly.');
  const work = (): Promise<Buffer> =>
    new Promise((resolve, reject) =>
      scrypt(password, salt, 32, { N, r, p, maxmem: MAX_MEMORY }, (error, key) =>
        error ? reject(error) : resolve(key),
      ),
    );
  return lanes.run(String(started++ % AT_ONCE), work).finally(() => finished++);
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('hex');
  return ['scrypt', ...COST, salt, (await derive(password, salt, COST)).toString('hex')].join('$');
}

export async function isPassword(password: string, hash: string | null | undefined): Promise<boolean> {
  const [, N, r, p, salt = '', key] = (hash ?? PLACEHOLDER_HASH).split('$');
  const derived = await derive(password, salt, [N, r, p].map(Number));
  return Boolean(key) && timingSafeEqual(derived, Buffer.from(key ?? '', 'hex'));
}

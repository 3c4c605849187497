import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { parse, serialize } from 'hono/utils/cookie';
import { keepRecent } from '../../shared/base/recent.ts';
import { sha256 } from '../../shared/node/hash.ts';
import { PAGE_KEY_HEADER } from '../contracts/page-key.ts';
import { readToken } from './token.ts';

const LINK_MS = 10 * 60_000;
const SESSION_SECONDS = 30 * 24 * 3600;
const MAX_LINKS = 64;

function isSame(given: string, wanted: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(wanted)));
}

/**
 * Lets in whoever has the token, or both the cookie and the page key that a one-use link gave. The cookie alone is not
 * enough, since every server on this host is sent it. Both are signed with the token, so they outlast a restart.
 */
export class SignIn {
  readonly #tokenPath: string;
  readonly #cookieName: string;
  /** When each unused code expires, by its hash. */
  readonly #codes = new Map<string, number>();

  /** Browsers share cookies between ports, so each port has a name of its own. */
  constructor(tokenPath: string, port: number) {
    this.#tokenPath = tokenPath;
    this.#cookieName = `jg-agent-hq-${port}`;
    readToken(tokenPath);
  }

  newCode(): string {
    const code = randomBytes(24).toString('base64url');
    keepRecent(this.#codes, sha256(code), Date.now() + LINK_MS, MAX_LINKS);
    return code;
  }

  /** The Set-Cookie header and the page key that a code is good for, once. */
  redeem(code: string): { cookie: string; pageKey: string } | undefined {
    const expiresAt = this.#codes.get(sha256(code)) ?? 0;
    this.#codes.delete(sha256(code));
    if (expiresAt < Date.now()) return undefined;
    const value = this.#session(String(Date.now() + SESSION_SECONDS * 1000));
    const cookie = serialize(this.#cookieName, value, {
      httpOnly: true,
      sameSite: 'Strict',
      path: '/',
      maxAge: SESSION_SECONDS,
    });
    return { cookie, pageKey: this.#sign(`page ${value}`) };
  }

  admits({ headers }: Request): boolean {
    const authorization = headers.get('authorization');
    if (authorization !== null)
      return isSame(authorization.match(/^bearer +(\S+)/i)?.[1] ?? '', readToken(this.#tokenPath));
    const cookie = this.validCookie(headers);
    return cookie !== undefined && isSame(headers.get(PAGE_KEY_HEADER) ?? '', this.#sign(`page ${cookie}`));
  }

  validCookie(headers: Headers): string | undefined {
    const cookie = parse(headers.get('cookie') ?? '', this.#cookieName)[this.#cookieName] ?? '';
    const [expiresAt = ''] = cookie.split('.');
    return Number(expiresAt) > Date.now() && isSame(cookie, this.#session(expiresAt)) ? cookie : undefined;
  }

  #session(expiresAt: string): string {
    return `${expiresAt}.${this.#sign(expiresAt)}`;
  }

  #sign(text: string): string {
    return createHmac('sha256', readToken(this.#tokenPath)).update(text).digest('base64url');
  }
}

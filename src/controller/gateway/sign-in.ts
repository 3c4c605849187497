import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { parse, serialize } from 'hono/utils/cookie';
import { keepRecent } from '../../shared/base/recent.ts';
import { sha256 } from '../../shared/node/hash.ts';
import { PAGE_KEY_HEADER } from '../contracts/page-key.ts';
import { readToken } from './token.ts';

const LINK_MS = 10 * 60_000;
const SESSION_SECONDS = 30 * 24 * 3600;
const MAX_LINKS = 64;

/** Compares two secrets in constant time. */
function isSame(given: string, wanted: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(wanted)));
}

/**
 * Authentication for the loopback gateway. A program sends the token. A page sends a cookie and a page key, which it
 * got from a one-use link. The cookie alone is not enough, since browsers send it to every port of this host. Both are
 * signed with the token, so they survive a restart.
 */
export class SignIn {
  readonly #tokenPath: string;
  readonly #cookieName: string;
  /** When each unused code expires, by its hash. */
  readonly #codes = new Map<string, number>();

  /** Browsers share cookies between ports, so the cookie's name includes the port. */
  constructor(tokenPath: string, port: number) {
    this.#tokenPath = tokenPath;
    this.#cookieName = `jg-agent-hq-${port}`;
    readToken(tokenPath);
  }

  /** Creates the code of a one-use sign-in link. */
  newCode(): string {
    const code = randomBytes(24).toString('base64url');
    keepRecent(this.#codes, sha256(code), Date.now() + LINK_MS, MAX_LINKS);
    return code;
  }

  /** Consumes a link's code, and returns a `Set-Cookie` value and a page key. Returns undefined for an invalid code. */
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

  /** Whether a request has the token, or both a valid cookie and its page key. */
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

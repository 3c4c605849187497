import { createHmac, timingSafeEqual } from 'node:crypto';
import { parse, serialize } from 'hono/utils/cookie';
import { sha256 } from '../../shared/node/hash.ts';
import { PAGE_KEY_FRAGMENT, PAGE_KEY_HEADER } from '../contracts/page-key.ts';
import { takeCode } from './one-use-codes.ts';
import { SECURITY_HEADERS } from './replies.ts';
import { readToken } from './token.ts';

const SESSION_SECONDS = 30 * 24 * 3600;

/** Compares two secrets in constant time. */
export function isSame(given: string, wanted: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(wanted)));
}

/** Whether a request carries this token. */
export function bearsToken({ headers }: Request, token: string): boolean {
  return token !== '' && isSame(headers.get('authorization')?.match(/^bearer +(\S+)/i)?.[1] ?? '', token);
}

/**
 * Signs pages in on the loopback interface. A page sends a cookie and a page key, which it
 * got from a one-use link. The cookie alone is not enough, since browsers send it to every port of this host. Both are
 * signed with the token, so they survive a restart.
 */
export class SignIn {
  readonly #tokenPath: string;
  readonly #cookieName: string;
  readonly #codeFolder: string;

  /** Browsers share cookies between ports, so the cookie's name includes the port. */
  constructor(tokenPath: string, codeFolder: string, port: number) {
    this.#codeFolder = codeFolder;
    this.#tokenPath = tokenPath;
    this.#cookieName = `jg-agent-hq-${port}`;
    readToken(tokenPath);
  }

  /** Answers the visit of a sign-in link: it uses up the link's code, and sends the browser on with a cookie and a page key. */
  answerLink({ url, headers }: Request): Response {
    const session = takeCode(this.#codeFolder, new URL(url).searchParams.get('code') ?? '')
      ? this.#startSession()
      : undefined;
    const given = session && { location: `/${PAGE_KEY_FRAGMENT}${session.pageKey}`, 'set-cookie': session.cookie };
    const advice = 'This link has been used, or has expired. Run "jg-agent-hq ui" for a new one.\n';
    if (!given && !this.#validCookie(headers))
      return new Response(advice, { status: 401, headers: { ...SECURITY_HEADERS, 'content-type': 'text/plain' } });
    // The link may name a route, such as the project in which it was made.
    const route = new URL(url).searchParams.get('route')?.match(/^[\w/]{1,64}$/)?.[0];
    const location = given ? `${given.location}${route ? `/${route}` : ''}` : `/${route ? `#/${route}` : ''}`;
    return new Response(null, { status: 303, headers: { ...SECURITY_HEADERS, ...given, location } });
  }

  #startSession(): { cookie: string; pageKey: string } {
    const value = this.#session(String(Date.now() + SESSION_SECONDS * 1000));
    const cookie = serialize(this.#cookieName, value, {
      httpOnly: true,
      sameSite: 'Strict',
      path: '/',
      maxAge: SESSION_SECONDS,
    });
    return { cookie, pageKey: this.#sign(`page ${value}`) };
  }

  /** Whether a request has both a valid cookie and its page key. */
  admits({ headers }: Request): boolean {
    const cookie = this.#validCookie(headers);
    return cookie !== undefined && isSame(headers.get(PAGE_KEY_HEADER) ?? '', this.#sign(`page ${cookie}`));
  }

  #validCookie(headers: Headers): string | undefined {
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

import type { Context } from 'hono';
import { generateCookie, getCookie } from 'hono/cookie';
import { sha256 } from '../../shared/node/hash.ts';
import { HUB_LIMITS, HubError } from '../contracts/index.ts';
import { type IVisitor, newSecret } from '../core/index.ts';

const SESSION_COOKIE = 'hq_hub_session';
const MARKER_COOKIE = 'hq_hub_browser';

/** Reads a request's cookies, and collects those to set. Over HTTPS, their names have the `__Host-` prefix. */
export class Visitor implements IVisitor {
  readonly address: string;
  /** `Set-Cookie` values. They are sent only on success, so a sign-in that was rolled back replaces no cookie. */
  readonly cookies: string[] = [];
  readonly #context: Context;
  readonly #prefix: 'host' | undefined;

  constructor(context: Context, address: string, isSecure: boolean) {
    this.#context = context;
    this.address = address;
    this.#prefix = isSecure ? 'host' : undefined;
  }

  get sessionToken(): string | undefined {
    return getCookie(this.#context, SESSION_COOKIE, this.#prefix);
  }

  browserHash(): string {
    const marker = getCookie(this.#context, MARKER_COOKIE, this.#prefix);
    if (marker) return sha256(marker);
    throw new HubError(
      'registration_browser',
      'This needs the cookie that GET /v1/email-login sets. Allow cookies, and reload.',
    );
  }

  mark(): string {
    const marker = getCookie(this.#context, MARKER_COOKIE, this.#prefix) || newSecret('b').secret;
    this.#set(MARKER_COOKIE, marker, HUB_LIMITS.rememberedMs);
    return sha256(marker);
  }

  signIn(token: string, lifetimeMs: number | undefined): void {
    this.#set(SESSION_COOKIE, token, lifetimeMs);
  }

  signOut(): void {
    this.#set(SESSION_COOKIE, '', 0);
  }

  #set(name: string, value: string, lifetimeMs: number | undefined): void {
    const lifetime = lifetimeMs !== undefined && { maxAge: lifetimeMs / 1000 };
    const prefix = this.#prefix && { prefix: this.#prefix };
    this.cookies.push(generateCookie(name, value, { httpOnly: true, sameSite: 'Strict', ...lifetime, ...prefix }));
  }
}

// What a route's handler is given, and what it returns.

import type { HUB_ROUTES, IHubInput, IHubResult, IHubRouteName } from '../contracts/index.ts';
import type { IActor } from './authentication/credentials.ts';
import type { IHub } from './hub.ts';

/** The network address and the cookies of whoever sent a request. */
export interface IVisitor {
  address: string;
  /**
   * The hash of the marker cookie, which tells browsers apart and authenticates nobody. Throws if there is no marker.
   */
  browserHash(): string;
  /** Sets the marker cookie, creating a marker if the browser has none, and returns its hash. */
  mark(): string;
  /** Sets the sign-in cookie. Without a lifetime, the cookie is deleted when the browser closes. */
  signIn(token: string, lifetimeMs: number | undefined): void;
  signOut(): void;
}

export interface ICall<Name extends IHubRouteName> {
  hub: IHub;
  /** The authenticated caller. The server has already checked the route's `access`, but not the caller's role. */
  actor: (typeof HUB_ROUTES)[Name]['access'] extends 'public' | 'visitor' ? undefined : IActor;
  input: IHubInput<Name>;
  visitor: IVisitor;
  /** Returns a signal that aborts when the client disconnects or the hub stops. */
  signal(): AbortSignal;
}

export type IAnswer<Name extends IHubRouteName> = Promise<IHubResult<Name>>;

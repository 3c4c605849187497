import type { HUB_ROUTES, IHubInput, IHubResult, IHubRouteName } from '../contracts/index.ts';
import type { IActor } from './authentication/credentials.ts';
import type { IHub } from './hub.ts';

/** The client of a request. */
export interface IVisitor {
  address: string;
  /** Tells browsers apart, and proves nothing. Throws when this one has no marker. */
  browserHash(): string;
  /** Gives it a marker if it has none, and returns the hash. */
  mark(): string;
  /** Without a lifetime, the cookie goes when the browser closes. */
  signIn(token: string, lifetimeMs: number | undefined): void;
  signOut(): void;
}

export interface ICall<Name extends IHubRouteName> {
  hub: IHub;
  actor: (typeof HUB_ROUTES)[Name]['access'] extends 'public' | 'visitor' ? undefined : IActor;
  input: IHubInput<Name>;
  visitor: IVisitor;
  /** Aborts when the client leaves, or the hub stops. */
  signal(): AbortSignal;
}

export type IAnswer<Name extends IHubRouteName> = Promise<IHubResult<Name>>;

import type { ILog } from '../../shared/node/log.ts';
import type { IHubInput } from '../contracts/inputs.ts';
import type { IHubResult } from '../contracts/results.ts';
import type { HUB_ROUTES, IHubRouteName } from '../contracts/routes.ts';
import type { IChallenge } from '../features/accounts/challenge.ts';
import type { IMailer } from '../features/accounts/mail.ts';
import type { IActor } from './authentication/credentials.ts';
import type { Store } from './database/store.ts';
import type { AppendQueue } from './log/append-queue.ts';

/** What the handlers of one process share. */
export interface IHub {
  /** Where people reach it, without a final slash. */
  url: string;
  store: Store;
  appends: AppendQueue;
  /** Keys the hashes of mailed codes. */
  pepper: string;
  mailer: IMailer | undefined;
  isSignUpOpen: boolean;
  challenge: IChallenge | undefined;
  log: ILog;
}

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

// The services and settings that every handler of one hub process shares. The server builds them.

import type { ILog } from '../../shared/node/log.ts';
import type { IHubLocale } from '../contracts/index.ts';
import type { IWrite, Store } from './database/store.ts';
import type { AppendQueue } from './log/append-queue.ts';

/** Sends one mail, without retrying. It resolves when the mail server has accepted the mail. */
export type IMailer = (to: string, kind: IMailKind, locale: IHubLocale, code?: string) => Promise<void>;

/** A sign-up code, a note that the address already has an account, a reset code, or a note that the password changed. */
export type IMailKind = 'registration' | 'registered' | 'reset' | 'changed';

/** The settings of Cloudflare Turnstile, a challenge that a visitor must pass before the hub mails a code. */
export interface IChallenge {
  siteKey: string;
  secret: string;
  verifyUrl?: string | undefined;
}

/**
 * Runs at the end of each `changeAccess` transaction, to end whatever the change has left without permission. If it
 * throws, the change is rolled back.
 */
export type IAccessHook = (write: IWrite) => Promise<void>;

export interface IHub {
  /** The hub's public origin, without a final slash. */
  url: string;
  store: Store;
  appends: AppendQueue;
  /** The `accessChanged` hook of each feature that has one. */
  accessHooks: readonly IAccessHook[];
  /** The secret key for hashing mailed codes. */
  pepper: string;
  /** Undefined when the operator has set no mail server. */
  mailer: IMailer | undefined;
  isSignUpOpen: boolean;
  challenge: IChallenge | undefined;
  log: ILog;
}

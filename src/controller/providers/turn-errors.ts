// The errors for a turn that ends early, for the causes that a caller must tell apart. They use the same words for
// every CLI.

import { HqError } from '../../shared/base/errors.ts';
import { cutText } from '../../shared/base/text.ts';
import type { INativeCli } from './native-cli.ts';

const REASON_CHARACTERS = 500;

/**
 * The error for a turn that was ended by something that the person set up, or by a guard of the CLI's. `why` completes
 * "… because".
 */
export function turnStopped({ name }: INativeCli, why: string, cause?: unknown): HqError {
  return new HqError('JG_AGENT_HQ_TURN_STOPPED', `${name} stopped before it had finished, because ${why}.`, { cause });
}

export function quoteReason(reason: string): string {
  return JSON.stringify(cutText(reason, REASON_CHARACTERS));
}

/**
 * The error for a turn that a hook stopped. `reason` is the hook's own text, which its author wrote for the person to
 * read.
 */
export function stoppedByHook(cli: INativeCli, reason: string | undefined): HqError {
  const quoted = reason ? `: ${quoteReason(reason)}` : ', and gave no reason';
  return turnStopped(cli, `a hook told it to${quoted}`);
}

export function contextFull({ name }: INativeCli, cause: unknown): HqError {
  const message = `The conversation no longer fits the context window of ${name}'s model. Compact the thread with thread-compact, or send less, or start a new thread.`;
  return new HqError('JG_AGENT_HQ_CONTEXT_FULL', message, { cause });
}

/** The error for an exhausted quota that waiting does not restore. `what` completes "The account has …". */
export function outOfCredit({ name }: INativeCli, what: string, cause: unknown): HqError {
  const message = `The account of ${name} has ${what}. Sending again will not help until that is changed.`;
  return new HqError('JG_AGENT_HQ_QUOTA_EXHAUSTED', message, { cause });
}

export function credentialsRefused({ name, signInCommand }: INativeCli, cause: unknown): HqError {
  const message = `The model API refused the credentials of ${name}. Sign in again with "${signInCommand}".`;
  return new HqError('JG_AGENT_HQ_PROVIDER_SIGNED_OUT', message, { cause });
}

/**
 * The error for a failure that sending the same input again would only repeat. `why` completes "… because", with any
 * advice.
 */
export function modelRefused({ name }: INativeCli, why: string, cause: unknown): HqError {
  const message = `The model request of ${name} was refused, because ${why}. The details are at the end of the conversation, which "jg-agent-hq show THREAD" prints.`;
  return new HqError('JG_AGENT_HQ_MODEL_FAILED', message, { cause });
}

export function unknownEnding({ name }: INativeCli, reason: string): HqError {
  const message = `${name} ended the turn in a way that this version does not know (${cutText(reason, 64)}), so it does not count as completed.`;
  return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message);
}

// The errors that every adapter reports in the same words.

import { HqError, toHqError } from '../../shared/base/errors.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import type { IOwnedProcess, IProcessEnd } from '../system/owned-process.ts';
import { quoteOutput } from '../system/quote-output.ts';
import type { INamed, INativeCli } from './native-cli.ts';

export function signedOut(cli: INativeCli): HqError {
  const message = `${cli.name} is not signed in. Run "${cli.signInCommand}", then try again. For a named account, "jg-agent-hq account list" says how.`;
  return new HqError('JG_AGENT_HQ_PROVIDER_SIGNED_OUT', message, { nativeRejection: true });
}

/**
 * The error for a failed model request. `reason` must be a classification, never the API's own text, which can quote a
 * credential.
 */
export function modelFailed(
  cli: Omit<INativeCli, 'npmPackage'>,
  httpStatus: number | null,
  reason: string | null,
  cause: unknown,
): HqError {
  if (httpStatus === 401) {
    const message = `The model API refused the credentials of ${cli.name} (HTTP 401). Sign in again with "${cli.signInCommand}".`;
    return new HqError('JG_AGENT_HQ_PROVIDER_SIGNED_OUT', message, { cause });
  }
  const facts = [httpStatus && `HTTP ${httpStatus}`, reason?.match(/^\w{1,64}$/)?.[0]].filter(Boolean).join(', ');
  const message = `The model request of ${cli.name} failed${facts && ` (${facts})`}. The details are at the end of the conversation, which "jg-agent-hq show THREAD" prints. To retry, send a new input.`;
  return new HqError('JG_AGENT_HQ_MODEL_FAILED', message, { cause });
}

export function quotaExhausted(cli: INativeCli, resetsAt: number | undefined, cause: unknown): HqError {
  const when = resetsAt
    ? `It resets at ${new Date(resetsAt).toISOString().slice(0, 16).replace('T', ' ')} UTC.`
    : 'It did not say when that resets.';
  return new HqError('JG_AGENT_HQ_QUOTA_EXHAUSTED', `${cli.name} has used up its quota. ${when}`, { cause, resetsAt });
}

export function settingRejected(cli: INamed, name: string, value: string, detail: string): HqError {
  const message = `${cli.name} did not take ${name} "${value}", so nothing was sent. ${detail}`;
  return new HqError('JG_AGENT_HQ_SETTING_REJECTED', message, { nativeRejection: true });
}

/**
 * Marks an error as having come before anything was written to the agent, so that the action fails instead of being
 * uncertain.
 */
export function notSent(error: unknown): HqError {
  const { code, message, reason } = toHqError(
    error,
    'JG_AGENT_HQ_PROVIDER_FAILED',
    'This could not be sent. The log, hq.log in the state root, has the cause.',
  );
  return new HqError(code, message, { cause: error, reason, nativeRejection: true });
}

export function turnOver(): HqError {
  return new HqError(
    'JG_AGENT_HQ_ACTION_CONFLICT',
    'The turn ended first, so the text was not sent. Queue it instead.',
    { nativeRejection: true },
  );
}

/** Adds a CLI's own words, from `quoteOutput`, to a sentence about it. */
export function withQuote(sentence: string, quote: string): string {
  return quote ? `${sentence} It said: ${quote}` : sentence;
}

/**
 * The error for a request that the CLI refused. A `cause` that is text is its reason, and is shown without the secrets
 * of `env`.
 */
export function refused(cli: INamed, what: string, cause?: unknown, env: IEnvironment = {}): HqError {
  const sentence = `${cli.name} refused ${what}.`;
  const message =
    typeof cause === 'string' || cause === undefined
      ? withQuote(sentence, quoteOutput(cause ?? '', env))
      : `${sentence} The log, hq.log in the state root, has its reason.`;
  return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause, nativeRejection: true });
}

export function processEnded(cli: INamed, { description, lastWords, detail }: IProcessEnd): HqError {
  const message = withQuote(`${cli.name} ${description}.`, lastWords);
  return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause: detail });
}

export function promptGone(cli: INamed, nativeRejection: boolean): HqError {
  const message = `${cli.name} withdrew its request before it confirmed the reply.`;
  return new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { nativeRejection });
}

export async function stopOrThrow(cli: INamed, child: IOwnedProcess): Promise<void> {
  if ((await child.stop()).isStopped) return;
  throw new HqError(
    'JG_AGENT_HQ_PROVIDER_FAILED',
    `A process started by ${cli.name} survived SIGKILL. End it by hand.`,
  );
}

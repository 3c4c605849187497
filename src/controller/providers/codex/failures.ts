import { z } from 'zod';
import type { HqError } from '../../../shared/base/errors.ts';
import { modelFailed, quotaExhausted } from '../cli-errors.ts';
import { contextFull, credentialsRefused, modelRefused, outOfCredit, turnStopped } from '../turn-errors.ts';
import { entryOf, optional, optionalNumber, optionalText } from '../wire.ts';
import { resetTimeIn } from './account.ts';
import { CODEX } from './cli.ts';

export const TurnErrorSchema = z.object({
  message: optionalText,
  codexErrorInfo: optional(z.union([z.string(), z.record(z.string(), z.object({ httpStatusCode: optionalNumber }))])),
});
type ITurnError = z.infer<typeof TurnErrorSchema>;

type IFailureReader = (error: ITurnError | undefined, kind: string | null, httpStatus: number | null) => HqError;

/** The error for a temporary failure, after which sending the input again can help. */
const passing: IFailureReader = (error, kind, httpStatus) => modelFailed(CODEX, httpStatus, kind, error);
const againstPolicy: IFailureReader = (error, kind) =>
  modelRefused(CODEX, `the provider's policy does not allow it (${kind})`, error);

/** What each `codexErrorInfo` means for the caller. */
export const FAILURE_READERS: Readonly<Record<string, IFailureReader>> = {
  contextWindowExceeded: (error) => contextFull(CODEX, error),
  usageLimitExceeded: (error) => quotaExhausted(CODEX, resetTimeIn(error?.message), error),
  apiKeySpendLimitExceeded: (error) => outOfCredit(CODEX, "reached its API key's spending limit", error),
  projectSpendLimitExceeded: (error) => outOfCredit(CODEX, "reached its project's spending limit", error),
  organizationSpendLimitExceeded: (error) => outOfCredit(CODEX, "reached its organization's spending limit", error),
  unauthorized: (error) => credentialsRefused(CODEX, error),
  sessionBudgetExceeded: (error) => turnStopped(CODEX, "the session's token budget is used up", error),
  tooManyDenials: (error) => turnStopped(CODEX, 'too many of its actions were denied', error),
  inferenceHookDenied: (error) => modelRefused(CODEX, "a hook of the organization's denied it", error),
  modelNotFound: (error) => modelRefused(CODEX, 'the account has no such model. Choose another', error),
  cyberPolicy: againstPolicy,
  bioPolicy: againstPolicy,
  misalignmentPolicyViolation: againstPolicy,
  rateLimitExceeded: passing,
  flexUnavailable: passing,
  serverOverloaded: passing,
  policyCapacityUnavailable: passing,
  httpConnectionFailed: passing,
  responseStreamConnectionFailed: passing,
  responseStreamDisconnected: passing,
  responseTooManyFailedAttempts: passing,
  internalServerError: passing,
  badRequest: passing,
  threadRollbackFailed: passing,
  sandboxError: passing,
  activeTurnNotSteerable: passing,
  other: (error, _kind, httpStatus) => passing(error, null, httpStatus),
};

export function readFailure(error: ITurnError | undefined): HqError {
  const info = error?.codexErrorInfo ?? {};
  const [kind = 'other', details] = typeof info === 'string' ? [info] : (Object.entries(info)[0] ?? []);
  return (entryOf(FAILURE_READERS, kind) ?? passing)(error, kind, details?.httpStatusCode ?? null);
}

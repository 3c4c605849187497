// What each way in which the CLI ends a turn means for the caller.

import { HqError } from '../../../shared/base/errors.ts';
import { modelFailed, quotaExhausted, signedOut } from '../cli-errors.ts';
import {
  contextFull,
  credentialsRefused,
  modelRefused,
  outOfCredit,
  stoppedByHook,
  turnStopped,
} from '../turn-errors.ts';
import { entryOf } from '../wire.ts';
import { CLAUDE } from './cli.ts';

/** What is known of a turn that ended early. `cause` goes to the log only. */
export interface IEndingFacts {
  /** The `error` of the message that reported an API error. */
  apiErrorKind?: string | undefined;
  /** The API error's more exact code, where the CLI has one. */
  apiErrorCode?: string | undefined;
  httpStatus?: number | undefined;
  /** The reset time of a quota that refused the turn, or null if the CLI gave none. */
  quotaResetsAt?: number | null | undefined;
  hookStopReason?: string | undefined;
  cause?: unknown;
}

type IErrorReader = (facts: IEndingFacts) => HqError;

/** The error for a temporary failure, after which sending the input again can help. */
const passing: IErrorReader = ({ httpStatus = null, apiErrorCode = null, cause }) =>
  modelFailed(CLAUDE, httpStatus, apiErrorCode, cause);
const refusedBecause =
  (why: string): IErrorReader =>
  ({ cause }) =>
    modelRefused(CLAUDE, why, cause);
const stoppedBecause =
  (why: string): IErrorReader =>
  ({ cause }) =>
    turnStopped(CLAUDE, why, cause);
const tooLong: IErrorReader = ({ cause }) => contextFull(CLAUDE, cause);

/** The error for each kind of API error. */
export const API_ERROR_READERS: Readonly<Record<string, IErrorReader>> = {
  authentication_failed: ({ cause }) => credentialsRefused(CLAUDE, cause),
  oauth_org_not_allowed: ({ cause }) => credentialsRefused(CLAUDE, cause),
  cloud_credential_error: ({ cause }) =>
    new HqError(
      'JG_AGENT_HQ_PROVIDER_SIGNED_OUT',
      "claude could not get its cloud provider's credentials. Renew them.",
      {
        cause,
      },
    ),
  billing_error: ({ cause }) => outOfCredit(CLAUDE, 'too little credit, or a problem with its billing', cause),
  account_on_hold: refusedBecause('the account is on hold'),
  verification_required: refusedBecause('the account must be verified first'),
  model_not_found: refusedBecause('the account has no such model. Choose another'),
  max_output_tokens: stoppedBecause("its answer kept passing the model's limit of output tokens"),
  rate_limit: passing,
  overloaded: passing,
  invalid_request: passing,
  server_error: passing,
  unknown: passing,
};

export function readApiError(facts: IEndingFacts): HqError {
  const { apiErrorKind, apiErrorCode, httpStatus, quotaResetsAt, cause } = facts;
  if ((quotaResetsAt !== undefined && httpStatus === 429) || apiErrorCode === 'usage_limit_reached')
    return quotaExhausted(CLAUDE, quotaResetsAt ?? undefined, cause);
  if (apiErrorCode === 'no_credential') return signedOut(CLAUDE);
  return (entryOf(API_ERROR_READERS, apiErrorKind) ?? passing)(facts);
}

/** What each `terminal_reason` means. One that is not listed is a failure. */
export const ENDINGS: Readonly<Record<string, 'completed' | 'interrupted' | IErrorReader>> = {
  completed: 'completed',
  // A Stop hook runs when the answer is whole, so it cuts nothing short. Its reason is shown as a notice.
  stop_hook_prevented: 'completed',
  // The controller reports a missing structured output itself, as it does for any provider.
  structured_output_retry_exhausted: 'completed',
  aborted_streaming: 'interrupted',
  aborted_tools: 'interrupted',
  api_error: readApiError,
  model_error: readApiError,
  prompt_too_long: tooLong,
  blocking_limit: tooLong,
  rapid_refill_breaker: tooLong,
  five_hour_line_reached: ({ quotaResetsAt, cause }) => quotaExhausted(CLAUDE, quotaResetsAt ?? undefined, cause),
  hook_stopped: ({ hookStopReason }) => stoppedByHook(CLAUDE, hookStopReason),
  image_error: refusedBecause('an image in the conversation cannot be used. Revert the turn that has it'),
  max_turns: stoppedBecause('it reached its limit of model requests'),
  budget_exhausted: stoppedBecause('it reached its spending limit'),
  malformed_tool_use_exhausted: stoppedBecause('the model kept making tool calls that could not be read'),
  tool_deferred: stoppedBecause('a hook deferred a tool call'),
  tool_deferred_unavailable: stoppedBecause('a tool call that a hook had deferred can no longer be made'),
  background_requested: stoppedBecause('the session was moved to the background'),
  conversation_ended: stoppedBecause('the model ended the conversation. Start a new thread'),
  turn_setup_failed: stoppedBecause('it could not set the turn up. The log, hq.log in the state root, has the details'),
};

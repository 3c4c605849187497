import type { RequestError } from '@agentclientprotocol/sdk';
import { HqError } from '../../../shared/base/errors.ts';
import type { ITokenUsage } from '../../contracts/threads/receipts.ts';
import { modelFailed } from '../cli-errors.ts';
import type { INamedAgent } from './agents.ts';
import type { AcpConnection } from './connection.ts';
import { asksForSignIn, hasCauseInData } from './errors.ts';
import type { IPromptAnswer } from './frames.ts';

type IStop = { state: 'completed' | 'interrupted' } | { state: 'failed'; because: string };

/** What each `stopReason` means. One that is not listed is a failure. */
export const STOP_REASONS: ReadonlyMap<string, IStop> = new Map<string, IStop>([
  ['end_turn', { state: 'completed' }],
  ['cancelled', { state: 'interrupted' }],
  ['max_tokens', { state: 'failed', because: 'it reached its limit of tokens' }],
  ['max_turn_requests', { state: 'failed', because: 'it reached its limit of model requests' }],
  ['refusal', { state: 'failed', because: 'the model refused' }],
]);

/** The error for a turn that stopped early. Undefined for one that came to its end. */
export function stopError({ name }: INamedAgent, { stopReason }: IPromptAnswer): HqError | undefined {
  const stop = STOP_REASONS.get(stopReason);
  if (stop?.state === 'completed') return undefined;
  const named = /^[\w-]{1,64}$/.test(stopReason) ? ` (${stopReason})` : '';
  const why = stop?.state === 'failed' ? stop.because : `of a reason that this version does not know${named}`;
  return new HqError('JG_AGENT_HQ_MODEL_FAILED', `${name} ended the turn early, because ${why}.`, {
    cause: stopReason,
  });
}

/**
 * The error for a prompt that the agent refused. If the agent's error has only a message, that is the model API's own
 * text, which can quote a credential. It is shown as a notice, and left out of the error, which is stored.
 */
export function promptError(connection: AcpConnection, error: RequestError): HqError {
  const { name } = connection.agent;
  if (asksForSignIn(error)) return connection.notSignedIn(error);
  // Gemini CLI gives the model's HTTP status as the code.
  if (!hasCauseInData(error))
    return modelFailed({ name, signInCommand: name }, error.code >= 400 ? error.code : null, null, error);
  const message = `The turn of ${name} failed: ${connection.explain(error)}. To retry, send the input again under a new ID.`;
  return new HqError('JG_AGENT_HQ_MODEL_FAILED', message, { cause: error });
}

/** A turn's token usage. Agents differ on whether cached tokens count as input, and the total shows which. */
export function usageOf({ usage }: IPromptAnswer): ITokenUsage | null {
  if (!usage) return null;
  const { inputTokens, outputTokens, totalTokens = 0, cachedReadTokens = 0, cachedWriteTokens = 0 } = usage;
  const withCache = inputTokens + cachedReadTokens + cachedWriteTokens;
  return {
    inputTokens: totalTokens >= withCache + outputTokens ? withCache : inputTokens,
    cachedInputTokens: cachedReadTokens,
    outputTokens,
    scope: 'turn',
  };
}

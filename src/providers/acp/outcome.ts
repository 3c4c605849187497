import type { RequestError } from '@agentclientprotocol/sdk';
import { HqError } from '../../contracts/errors.ts';
import type { ITokenUsage } from '../../contracts/receipts.ts';
import { modelFailed } from '../native-cli.ts';
import type { INamedAgent } from './agents.ts';
import { asksForSignIn, notSignedIn } from './connection.ts';
import type { IPromptAnswer } from './frames.ts';

const EARLY_STOPS: ReadonlyMap<string, string> = new Map([
  ['max_tokens', 'it reached its limit of tokens'],
  ['max_turn_requests', 'it reached its limit of model requests'],
  ['refusal', 'the model refused'],
]);

/** Undefined for a turn that came to its end. */
export function stopError({ name }: INamedAgent, { stopReason }: IPromptAnswer): HqError | undefined {
  if (stopReason === 'end_turn') return undefined;
  const why = EARLY_STOPS.get(stopReason) ?? 'of a reason that this version does not know';
  return new HqError('JG_AGENT_HQ_MODEL_FAILED', `${name} ended the turn early, because ${why}.`, {
    cause: stopReason,
  });
}

/** Gemini CLI gives the model's HTTP status as the code. */
export function promptError(agent: INamedAgent, error: RequestError): HqError {
  if (asksForSignIn(error)) return notSignedIn(agent, error);
  return modelFailed(
    { name: agent.name, signInCommand: agent.name },
    error.code >= 400 ? error.code : null,
    null,
    error,
  );
}

/** Agents differ on whether cached tokens count as input. The total shows which. */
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

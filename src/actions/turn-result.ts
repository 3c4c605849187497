import { HqError, type IErrorBody } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { ITurnResult } from '../contracts/receipts.ts';
import type { IProviderTurnOutcome } from '../providers/port.ts';
import { providerError } from '../providers/registry.ts';

/** The most bytes that JSON can spend on one UTF-16 code unit. */
const WORST_ESCAPE_BYTES = 6;

function isTooLarge(text: string): boolean {
  return (
    text.length * WORST_ESCAPE_BYTES > LIMITS.resultBytes &&
    Buffer.byteLength(JSON.stringify(text)) > LIMITS.resultBytes
  );
}

/** What to store of a finished turn. A result is kept whole or not at all. */
export function toTurnResult(
  provider: string,
  outcome: IProviderTurnOutcome,
): { result: ITurnResult; failure: IErrorBody | null } {
  const { state, text, usage = null, error } = outcome;
  const result: ITurnResult = {
    state,
    format: 'text',
    text,
    structuredOutput: null,
    isComplete: false,
    failure: null,
    usage,
  };
  if (text !== null && isTooLarge(text)) {
    const tooLarge = new HqError(
      'JG_AGENT_HQ_PROVIDER_FAILED',
      `The result is larger than the limit of ${LIMITS.resultBytes} bytes.`,
    );
    return {
      result: { ...result, state: 'failed', text: null, failure: 'result-too-large' },
      failure: tooLarge.toJSON(),
    };
  }
  if (state === 'failed')
    return { result: { ...result, failure: 'native-error' }, failure: providerError(provider, error).toJSON() };
  if (state === 'interrupted') return { result, failure: null };
  return {
    result: text === null ? { ...result, failure: 'missing-result' } : { ...result, isComplete: true },
    failure: null,
  };
}

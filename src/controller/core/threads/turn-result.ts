import { HqError, type IErrorBody } from '../../../shared/base/errors.ts';
import { compileJsonSchema } from '../../../shared/node/json-schema.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IDenial } from '../../contracts/threads/denials.ts';
import type { ITurnResult } from '../../contracts/threads/receipts.ts';
import type { IJsonSchema } from '../../contracts/threads/settings.ts';
import type { IProviderTurnOutcome } from '../../providers/port-turns.ts';
import { providerError } from '../../providers/registry.ts';

/** The most bytes that JSON can spend on one UTF-16 code unit. */
const WORST_ESCAPE_BYTES = 6;
/** Deeper values overflow the stack of whatever copies or stores them. */
const MAX_OUTPUT_DEPTH = 256;

/**
 * The result that a turn is expected to produce: a value that fits a JSON schema, nothing for a compaction, or text
 * when undefined.
 */
export type IExpectation = IJsonSchema | 'compaction' | undefined;

interface IStoredOutcome {
  result: ITurnResult;
  failure: IErrorBody | null;
}

function isTooLarge(text: string): boolean {
  return (
    text.length * WORST_ESCAPE_BYTES > LIMITS.resultBytes &&
    Buffer.byteLength(JSON.stringify(text)) > LIMITS.resultBytes
  );
}

function isTooDeep(value: unknown, depth: number = 1): boolean {
  return (
    typeof value === 'object' &&
    value !== null &&
    (depth > MAX_OUTPUT_DEPTH || Object.values(value).some((child) => isTooDeep(child, depth + 1)))
  );
}

function parseOutput({ structuredOutput, text }: IProviderTurnOutcome): unknown {
  try {
    return structuredOutput !== undefined ? structuredOutput : JSON.parse(text ?? '');
  } catch {
    return undefined;
  }
}

/**
 * Checks a structured output against its schema, whatever the CLI's own check said. A value that does not fit is still
 * kept, for the caller to see.
 */
async function checkOutput(
  base: ITurnResult,
  outcome: IProviderTurnOutcome,
  schema: IJsonSchema,
): Promise<IStoredOutcome> {
  const invalid = (problem: string, kept: Partial<ITurnResult>): IStoredOutcome => ({
    result: { ...base, ...kept, state: 'failed', failure: 'invalid-structured-output' },
    failure: new HqError(
      'JG_AGENT_HQ_OUTPUT_INVALID',
      `The agent's answer does not fit the output schema: ${problem}.`,
    ).toJSON(),
  });
  const structuredOutput = parseOutput(outcome);
  if (structuredOutput === undefined)
    return invalid(outcome.text === null ? 'it gave none that does' : 'it is not JSON', {});
  if (isTooDeep(structuredOutput)) return invalid(`it is nested deeper than ${MAX_OUTPUT_DEPTH} levels`, {});
  const problem = await compileJsonSchema(schema).then(
    (validate) => validate(structuredOutput),
    () => 'the schema could not be compiled',
  );
  if (problem) return invalid(problem, { text: null, structuredOutput });
  return { result: { ...base, text: null, structuredOutput, isComplete: true }, failure: null };
}

/** What to store of a finished turn. A result is kept whole or not at all. */
export async function toTurnResult(
  provider: string,
  outcome: IProviderTurnOutcome,
  expected: IExpectation,
  denials: IDenial[] = [],
): Promise<IStoredOutcome> {
  const { state, text, usage = null, error } = outcome;
  const format = typeof expected === 'object' ? 'json' : 'text';
  const result: ITurnResult = {
    state,
    format,
    text,
    structuredOutput: null,
    isComplete: false,
    failure: null,
    usage,
    ...(denials.length > 0 && { denials }),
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
  if (typeof expected === 'object') return checkOutput(result, outcome, expected);
  const isMissing = text === null && expected !== 'compaction';
  return {
    result: isMissing ? { ...result, failure: 'missing-result' } : { ...result, isComplete: true },
    failure: null,
  };
}

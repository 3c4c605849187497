import { HqError } from '../../contracts/errors.ts';
import type { ITokenUsage } from '../../contracts/receipts.ts';
import { modelFailed, signedOut } from '../native-cli.ts';
import type { IProviderTurn, IProviderTurnOutcome } from '../port.ts';
import { CLAUDE } from './cli.ts';
import type { IResultFrame } from './frames.ts';

function readUsage({ usage }: IResultFrame): ITokenUsage | null {
  if (!usage) return null;
  const cachedInputTokens = usage.cache_read_input_tokens ?? 0;
  const inputTokens = usage.input_tokens + (usage.cache_creation_input_tokens ?? 0) + cachedInputTokens;
  return { inputTokens, outputTokens: usage.output_tokens, cachedInputTokens, scope: 'turn' };
}

function readError(frame: IResultFrame): HqError {
  const cause = [frame.result, ...frame.errors];
  if (frame.api_error === 'no_credential') return signedOut(CLAUDE);
  if (frame.terminal_reason === 'api_error')
    return modelFailed(CLAUDE, frame.api_error_status ?? null, frame.api_error ?? null, cause);
  const reason = (frame.terminal_reason ?? frame.subtype).slice(0, 64);
  const message = `claude ended the turn with an error (${reason}). The log, hq.log in the state root, has the details.`;
  return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause });
}

/** `subtype` is no guide: API errors and aborted turns both arrive as `success`. */
export function readOutcome(turn: IProviderTurn, frame: IResultFrame): IProviderTurnOutcome {
  const base = { ...turn, usage: readUsage(frame) };
  if (frame.terminal_reason?.startsWith('aborted')) return { ...base, state: 'interrupted', text: null };
  if (frame.is_error || frame.subtype !== 'success')
    return { ...base, state: 'failed', text: null, error: readError(frame) };
  return { ...base, state: 'completed', text: frame.result || null };
}

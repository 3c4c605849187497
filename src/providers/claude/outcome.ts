import { HqError } from '../../contracts/errors.ts';
import type { ITokenUsage } from '../../contracts/receipts.ts';
import { modelFailed, quotaExhausted, signedOut } from '../native-cli.ts';
import type { IProviderTurnOutcome } from '../port.ts';
import { CLAUDE } from './cli.ts';
import type { IResultFrame } from './frames.ts';
import type { ClaudeTurn } from './turn.ts';

function readUsage({ usage }: IResultFrame): ITokenUsage | null {
  if (!usage) return null;
  const cachedInputTokens = usage.cache_read_input_tokens ?? 0;
  const inputTokens = usage.input_tokens + (usage.cache_creation_input_tokens ?? 0) + cachedInputTokens;
  return { inputTokens, outputTokens: usage.output_tokens, cachedInputTokens, scope: 'turn' };
}

function readError({ quotaResetsAt }: ClaudeTurn, frame: IResultFrame): HqError {
  const cause = [frame.result, ...frame.errors];
  if (quotaResetsAt !== undefined && frame.api_error_status === 429)
    return quotaExhausted(CLAUDE, quotaResetsAt ?? undefined, cause);
  if (frame.api_error === 'no_credential') return signedOut(CLAUDE);
  if (frame.terminal_reason === 'api_error')
    return modelFailed(CLAUDE, frame.api_error_status ?? null, frame.api_error ?? null, cause);
  const reason = (frame.terminal_reason ?? frame.subtype).slice(0, 64);
  const message = `claude ended the turn with an error (${reason}). The log, hq.log in the state root, has the details.`;
  return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause });
}

/** `subtype` is no guide: API errors, aborted turns, failed compactions and missing output all arrive as `success`. */
export function readOutcome(turn: ClaudeTurn, frame: IResultFrame): IProviderTurnOutcome {
  const base = { ...turn.identity, usage: readUsage(frame), text: null };
  if (frame.terminal_reason?.startsWith('aborted')) return { ...base, state: 'interrupted' };
  // Having no valid output is the controller's to report, as it does for any provider.
  if (frame.subtype === 'error_max_structured_output_retries') return { ...base, state: 'completed' };
  if (frame.is_error || frame.subtype !== 'success') return { ...base, state: 'failed', error: readError(turn, frame) };
  if (turn.identity.requestId && !turn.isCommand && frame.num_turns === 0) {
    const message =
      'claude did not pass the input to the model, as when a UserPromptSubmit hook blocks it. The result has its words.';
    return {
      ...base,
      state: 'failed',
      text: frame.result || null,
      error: new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message),
    };
  }
  if (turn.purpose !== 'compaction')
    return { ...base, state: 'completed', text: frame.result || null, structuredOutput: frame.structured_output };
  if (turn.isCompacted || turn.isStopping) return { ...base, state: turn.isCompacted ? 'completed' : 'interrupted' };
  const message = "claude did not compact the conversation. The thread's last item has its reason.";
  return {
    ...base,
    state: 'failed',
    error: new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause: frame.result }),
  };
}

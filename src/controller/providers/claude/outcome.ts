import { HqError } from '../../../shared/base/errors.ts';
import type { IProviderTurnOutcome } from '../port-turns.ts';
import { quoteReason, stoppedByHook, turnStopped, unknownEnding } from '../turn-errors.ts';
import { entryOf } from '../wire.ts';
import { CLAUDE } from './cli.ts';
import { ENDINGS, type IEndingFacts, readApiError } from './endings.ts';
import type { IResultFrame } from './frames.ts';
import type { ClaudeTurn } from './turn.ts';

function factsOf({ apiErrorKind, quotaResetsAt, hookStopReason }: ClaudeTurn, frame: IResultFrame): IEndingFacts {
  const { api_error: apiErrorCode, api_error_status: httpStatus, result, errors } = frame;
  return { apiErrorKind, apiErrorCode, httpStatus, quotaResetsAt, hookStopReason, cause: [result, ...errors] };
}

/** Why the turn failed, or how else it ended. A local command has no `terminal_reason`. */
function readEnding(turn: ClaudeTurn, frame: IResultFrame): 'completed' | 'interrupted' | HqError {
  const { terminal_reason: reason = 'completed', subtype, is_error: isError } = frame;
  if (subtype === 'error_max_structured_output_retries') return 'completed';
  const ending = entryOf(ENDINGS, reason);
  if (ending === undefined) return unknownEnding(CLAUDE, reason);
  if (typeof ending === 'function') return ending(factsOf(turn, frame));
  if (ending === 'interrupted' || (!isError && subtype === 'success')) return ending;
  if (turn.apiErrorKind) return readApiError(factsOf(turn, frame));
  const message = `claude ended the turn with an error (${subtype.slice(0, 64)}). The log, hq.log in the state root, has the details.`;
  return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause: factsOf(turn, frame).cause });
}

/**
 * A turn's outcome, from its result. The result's `subtype` is of no use: API errors, aborted turns, failed compactions
 * and missing output all arrive as `success`.
 */
export function readOutcome(turn: ClaudeTurn, frame: IResultFrame): IProviderTurnOutcome {
  const base = { ...turn.identity, text: null };
  const text = turn.answer.endWith(frame.result ?? '') || null;
  const ending = readEnding(turn, frame);
  if (ending instanceof HqError) return { ...base, state: 'failed', error: ending };
  if (ending === 'interrupted' || frame.is_error) return { ...base, state: ending };
  if (turn.identity.requestId && !turn.isCommand && frame.num_turns === 0 && !frame.origin) {
    const error =
      turn.hookStopReason !== undefined
        ? stoppedByHook(CLAUDE, turn.hookStopReason)
        : turnStopped(
            CLAUDE,
            `a hook, or the CLI itself, kept the input from the model: ${quoteReason(text?.split('\n\nOriginal prompt:')[0]?.trim() ?? '')}`,
          );
    return { ...base, state: 'failed', text, error };
  }
  if (turn.purpose !== 'compaction')
    return { ...base, state: 'completed', text, structuredOutput: frame.structured_output };
  if (turn.isCompacted || turn.isStopping) return { ...base, state: turn.isCompacted ? 'completed' : 'interrupted' };
  const message = "claude did not compact the conversation. The thread's last item has its reason.";
  return {
    ...base,
    state: 'failed',
    error: new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause: frame.result }),
  };
}

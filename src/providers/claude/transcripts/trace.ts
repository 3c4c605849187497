import type { IInputQuery, IInputTrace } from '../../port-history.ts';
import { INTERRUPTION_MARKER } from '../items.ts';
import { asObject } from '../loose.ts';
import type { IEntry } from './entries.ts';
import { type IChainRecord, isTaskNotification } from './records.ts';
import type { Transcript } from './transcript.ts';

/** An outcome in a form that can leave the worker. */
export type IEnding = Omit<NonNullable<IInputTrace['outcome']>, 'error'> & { httpStatus?: number };

/** How the turn stands after this record. Undefined when the record says nothing about that. */
function endingAfter({ raw, role, content }: IChainRecord): IEnding | null | undefined {
  const attachment = asObject(raw.attachment);
  if (attachment.type === 'structured_output')
    return { state: 'completed', text: null, structuredOutput: attachment.data };
  if (raw.isApiErrorMessage) return { state: 'failed', text: null, httpStatus: Number(raw.apiErrorStatus) };
  if (content?.kind === 'notice' && content.text.startsWith(INTERRUPTION_MARKER))
    return { state: 'interrupted', text: null };
  if (content?.kind === 'user-message') return null;
  if (role !== 'response' || !content) return undefined;
  const isAnswer = content.kind === 'agent-message' && asObject(raw.message).stop_reason === 'end_turn';
  return isAnswer ? { state: 'completed', text: content.text } : null;
}

function readEnding(transcript: Transcript, input: IEntry): IEnding | null {
  let ending: IEnding | null = null;
  for (const entry of transcript.entries.restOfTurn(input)) {
    const record = transcript.record(entry);
    // Past a gap, or past something else that the model was given to answer, no answer is known to be this input's.
    if (!record || isTaskNotification(record.raw) || record.content?.kind === 'command') break;
    const after = endingAfter(record);
    if (after !== undefined) ending = after;
  }
  return ending;
}

/** Steering can run as a turn of its own. We count that as part of the steered one, which then ends as it does. */
export function traceInput(
  transcript: Transcript,
  { inputId, turnId, steerIds }: IInputQuery,
): { turnId: string; ending: IEnding | null } | null {
  const [input] = transcript.entries.withId(inputId);
  if (!input) return null;
  const last = steerIds.flatMap((id) => transcript.entries.withId(id).slice(0, 1)).at(-1) ?? input;
  return { turnId: turnId ?? inputId, ending: readEnding(transcript, last) };
}

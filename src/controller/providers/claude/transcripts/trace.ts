import type { IInputQuery, IInputTrace } from '../../port-history.ts';
import { isContinuedAfter } from '../cut-answer.ts';
import { blocksOf, blockText, INTERRUPTION_MARKER } from '../items.ts';
import { asObject } from '../untyped-json.ts';
import type { IEntry } from './entries.ts';
import { contentOf, type IChainRecord, isTaskNotification } from './records.ts';
import type { Transcript } from './transcript.ts';

/** An outcome in a form that can be posted from the worker. */
export type IEnding = Omit<NonNullable<IInputTrace['outcome']>, 'error'> & { httpStatus?: number };

/**
 * The turn's outcome after this record. Null means that the turn goes on, and undefined that the record says nothing
 * about its outcome.
 */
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

/** The subagents and workflows that a record starts in the background, or reports the end of. */
function subagentsIn({ raw }: IChainRecord): { started: unknown; reported: string[] } {
  const { status, agentId, taskId = agentId } = asObject(raw.toolUseResult);
  const isReport = isTaskNotification(raw) || isTaskNotification(asObject(raw.attachment));
  const text = isReport ? blocksOf(contentOf(raw)).map(blockText).join('') : '';
  return {
    started: status === 'async_launched' ? taskId : undefined,
    reported: [...text.matchAll(/<task-id>(.+?)<\/task-id>/g)].map(([, id = '']) => id),
  };
}

/**
 * Reads how an input's turn ended. A turn ends with the answer to its last subagent's report, so an earlier answer is
 * not its result.
 */
function readEnding(transcript: Transcript, input: IEntry): IEnding | null {
  const unreported = new Set<unknown>();
  let ending: IEnding | null = null;
  let cutText = '';
  for (const entry of transcript.entries.restOfTurn(input)) {
    const record = transcript.record(entry);
    if (!record || record.content?.kind === 'command') break;
    const { started, reported } = subagentsIn(record);
    const isOwnReport = reported.filter((id) => unreported.delete(id)).length > 0;
    // After a missing record, or after a notification of a task that this input did not start, no answer is known to be
    // this input's.
    if (isTaskNotification(record.raw) && !isOwnReport) break;
    if (started !== undefined) unreported.add(started);
    const after = isOwnReport ? null : endingAfter(record);
    if (after !== undefined) ending = after && { ...after, text: after.text && cutText + after.text };
    if (record.role !== 'response' || !record.content) continue;
    cutText = isContinuedAfter(asObject(record.raw.message).stop_reason) ? cutText + record.content.text : '';
  }
  return unreported.size > 0 && ending?.state === 'completed' ? null : ending;
}

/**
 * Finds an input and its outcome. Steering can run as a turn of its own, which we count as part of the steered turn, so
 * that its end is that turn's end.
 */
export function traceInput(
  transcript: Transcript,
  { inputId, turnId, steerIds }: IInputQuery,
): { turnId: string; ending: IEnding | null } | null {
  const [input] = transcript.entries.withId(inputId);
  if (!input) return null;
  const last = steerIds.flatMap((id) => transcript.entries.withId(id).slice(0, 1)).at(-1) ?? input;
  return { turnId: turnId ?? inputId, ending: readEnding(transcript, last) };
}

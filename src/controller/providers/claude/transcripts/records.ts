import type { IItemContent } from '../../stored-items.ts';
import { isHousekeeping } from '../housekeeping.ts';
import { blocksOf, presentMessage } from '../items.ts';
import { asList, asObject, asText, type IJsonObject } from '../untyped-json.ts';
import { isVerbatim, promptBlocks } from './prompts.ts';

const MAX_ID_CHARACTERS = 256;
/** The text that a resume inserts as the model's reply after a turn that was cut off. */
const FILLER = 'No response requested.';

/**
 * A record's role in the conversation's tree. A `prompt` starts a turn. A `prompt`, a `step` and a `response` can each
 * start a branch. A `follower` joins the branch of its parent.
 */
export type IRole = 'prompt' | 'step' | 'response' | 'follower';

/** A record that is linked into the conversation. */
export interface IChainRecord {
  /** The item's ID, which for steering is the ID that it was sent under. */
  id: string;
  /**
   * The record's other IDs: its own UUID where `id` differs from that, and the IDs of the inputs that were merged into
   * it.
   */
  aliases: string[];
  /** The ID of the parent record. Null for a first record, and undefined when the record does not say. */
  parentId: string | null | undefined;
  role: IRole;
  /** The ID of the model's message that the record belongs to. Each block of a message has a record of its own. */
  responseId: string | null;
  /** The item that the record is shown as. Null for a record that the CLI hides. */
  content: IItemContent | null;
  nativeType: string;
  createdAt: number | null;
  raw: IJsonObject;
}

function asId(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' && value.length <= MAX_ID_CHARACTERS ? value : undefined;
}

export function timeOf({ timestamp }: IJsonObject): number | null {
  return Date.parse(asText(timestamp) ?? '') || null;
}

export function isTaskNotification({ origin, commandMode }: IJsonObject): boolean {
  return asObject(origin).kind === 'task-notification' || commandMode === 'task-notification';
}

/** A message's content, wherever this type of record keeps it. */
export function contentOf(raw: IJsonObject): unknown {
  return raw.type === 'attachment' ? asObject(raw.attachment).prompt : (asObject(raw.message).content ?? raw.content);
}

function steeringOf({ type, attachment }: IJsonObject): IJsonObject | null {
  const fields = asObject(attachment);
  const isSteering = type === 'attachment' && fields.type === 'queued_command';
  return isSteering && !fields.isMeta && !isTaskNotification(fields) ? fields : null;
}

function hookStopIn({ attachment }: IJsonObject): IItemContent | null {
  const { type, hookName, message } = asObject(attachment);
  if (type !== 'hook_stopped_continuation') return null;
  return { kind: 'notice', text: `The ${asText(hookName)} hook stopped the agent: ${asText(message)}` };
}

function present(raw: IJsonObject): IItemContent | null {
  const content = contentOf(raw);
  switch (raw.type) {
    case 'user': {
      if (isTaskNotification(raw)) return null;
      const isLiteral = raw.isCompactSummary === true || raw.promptSource !== undefined;
      const blocks = raw.isCompactSummary ? content : promptBlocks(raw, content);
      const shown = presentMessage({ role: 'user', content: blocks, toolResult: raw.toolUseResult, isLiteral });
      return shown && raw.isCompactSummary ? { kind: 'notice', text: shown.text } : shown;
    }
    case 'assistant': {
      const shown = presentMessage({
        role: 'assistant',
        content,
        isApiError: raw.isApiErrorMessage === true,
        // In a fork, a copied record names the original session, in whose folder the transcripts of its subagents are.
        sessionId: asId(raw.requestSessionId ?? raw.sessionId),
      });
      return shown?.text === FILLER ? null : shown;
    }
    case 'attachment':
      return steeringOf(raw)
        ? presentMessage({ role: 'user', content: promptBlocks(raw, content), isLiteral: isVerbatim(raw, content) })
        : hookStopIn(raw);
    case 'system':
      if (raw.subtype === 'local_command') return presentMessage({ role: 'user', content });
      return raw.subtype !== 'compact_boundary' && typeof content === 'string'
        ? { kind: 'notice', text: content }
        : null;
    default:
      return (content ?? raw.message) === undefined ? null : { kind: 'unsupported', text: nativeTypeOf(raw) };
  }
}

function nativeTypeOf({ type }: IJsonObject): string {
  return asId(type) ?? 'unknown';
}

function isShellInput(raw: IJsonObject): boolean {
  return asText(blocksOf(contentOf(raw))[0]?.text)?.startsWith('<bash-input>') === true;
}

function roleOf(raw: IJsonObject, content: IItemContent | null): IRole {
  if (raw.type === 'assistant') return 'response';
  if (raw.type === 'attachment') return 'follower';
  if (content?.kind === 'user-message') return 'prompt';
  return raw.subtype === 'compact_boundary' || (content?.kind === 'command' && isShellInput(raw)) ? 'step' : 'follower';
}

/**
 * The ID of the record that a compaction follows. A compaction cuts the chain of parents, and names that record in a
 * field of its own. When it keeps some messages as they are, that field names the record before them or, if it is the
 * later part that was summarized, the last of them. In that last case no field names the conversation's end, and this
 * returns undefined.
 */
function parentOfBoundary({ uuid, logicalParentUuid, compactMetadata }: IJsonObject): unknown {
  const { anchorUuid, tailUuid } = asObject(asObject(compactMetadata).preservedSegment);
  return anchorUuid === uuid ? undefined : (tailUuid ?? logicalParentUuid ?? undefined);
}

/**
 * Parses one record of a transcript. Returns null for a record that is no part of the conversation, and `damaged` for a
 * message that cannot be used.
 */
export function readRecord(raw: IJsonObject): IChainRecord | 'damaged' | null {
  const uuid = asId(raw.uuid);
  const isMessage = raw.type === 'user' || raw.type === 'assistant';
  if (raw.isSidechain === true) return null;
  if (isMessage && (!uuid || contentOf(raw) === undefined)) return 'damaged';
  if (!uuid || (!isMessage && raw.parentUuid === undefined)) return null;

  const parent = raw.subtype === 'compact_boundary' ? (raw.parentUuid ?? parentOfBoundary(raw)) : raw.parentUuid;
  const parentId = parent === null ? null : asId(parent);
  const isOurs = isHousekeeping(uuid) || (raw.type === 'system' && isHousekeeping(parentId));
  let content: IItemContent | null;
  try {
    content = raw.isMeta === true || isOurs ? null : present(raw);
  } catch {
    // The record is nested too deeply to be serialized.
    return 'damaged';
  }
  const role = roleOf(raw, content);
  if (content?.kind === 'command') content.callId = role === 'step' ? uuid : (parentId ?? null);
  const id = asId(steeringOf(raw)?.source_uuid) ?? uuid;
  return {
    id,
    aliases: [uuid, ...asList(raw.mergedSendUuids)].flatMap((alias) => (alias === id ? [] : (asId(alias) ?? []))),
    parentId,
    role,
    responseId: role === 'response' ? (asId(asObject(raw.message).id) ?? '') : null,
    content,
    nativeType: nativeTypeOf(raw),
    createdAt: timeOf(raw),
    raw,
  };
}

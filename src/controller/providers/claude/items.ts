import { editedFile, type IFileDiff, wholeFile, withoutDiff } from '../diffs.ts';
import { DENIAL_PREFIX } from '../port-denials.ts';
import { CALL_CUT_SHORT } from '../readable.ts';
import type { IItemContent } from '../stored-items.ts';
import { resultWithoutWrappers } from '../wrappers.ts';
import { describeOwnResult, presentOwnTool, subagentReportIn } from './own-tools.ts';
import { asList, asObject, asText, type IJsonObject } from './untyped-json.ts';

/** A message, from a live frame or from a transcript. */
export interface IMessage {
  role: 'user' | 'assistant';
  content: unknown;
  /** The CLI's own data about a tool's result. */
  toolResult?: unknown;
  isApiError?: boolean | undefined;
  /** The text is known to be what somebody typed, so anything in it that looks like the CLI's markup is only text. */
  isLiteral?: boolean | undefined;
  /** The session under which the CLI files the subagents that this message starts. */
  sessionId?: string | undefined;
}

export const INTERRUPTION_MARKER = '[Request interrupted by user';

const HIDDEN_BLOCKS: ReadonlySet<unknown> = new Set(['thinking', 'redacted_thinking']);
const OUR_HOOK = new RegExp(`^PreToolUse:\\S+ hook error: (?=${DENIAL_PREFIX})`);
const SAVED_OUTPUT = /^<persisted-output>\s*Output too large \(([^)\n]*)\)[^\n]*/;
/**
 * Matches the start of the result of a call that was denied, whether by a hook, by us, by a person at a terminal, or by
 * the CLI.
 */
const DENIAL =
  /^(PreToolUse:\S+ hook |Denied by the rule "|The user declined this\.|The user doesn't want to proceed with this tool use|Permission (to use|for this) [\s\S]*(has been|was) denied|Claude requested permissions to |File is (in a directory that is )?(denied|covered) by)/;
/** The CLI words a call that was interrupted as a denial, and then adds this. */
const STOPPED_WHILE_RUNNING = 'this call was stopped while running';
export const ATTACHMENT_LABEL = /^Attached file "[^\n]*" \(sha256 [\da-f]{64}\):\n/;

/** A message's content as a list of blocks. The CLI gives content that is only text as a bare string. */
export function blocksOf(content: unknown): IJsonObject[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : asList(content).map(asObject);
}

/** The text from the first `<name>` to the last `</name>`. */
export function tagContent(text: string, name: string): string | null {
  const start = text.indexOf(`<${name}>`);
  const end = text.lastIndexOf(`</${name}>`);
  return start === -1 || end < start ? null : text.slice(start + name.length + 2, end);
}

export function blockText(block: IJsonObject): string {
  if (block.type === 'tool_use') return `${asText(block.name)} ${JSON.stringify(block.input)}`;
  if (block.type === 'text') return asText(block.text) ?? '';
  if (block.type === 'document' && asText(block.title)) return `[document: ${asText(block.title)}]`;
  if (block.type !== 'tool_result') return `[${asText(block.type) ?? 'unknown'}]`;
  const text = resultWithoutWrappers(blocksOf(block.content).map(blockText).join('\n'));
  const saved = text.match(SAVED_OUTPUT);
  if (!saved) return text;
  const preview = text.slice(saved[0].length).replace(/\n?<\/persisted-output>\n?$/, '');
  return `Output too large (${saved[1]}), saved to a file${preview}`;
}

/**
 * The diff that an Edit or a Write tool call made, with the lines to show for it. Null for the result of any other
 * tool.
 */
export function changedFile(toolResult: unknown): { file: IFileDiff; body: string } | null {
  const { filePath: path, structuredPatch, content } = asObject(toolResult);
  if (typeof path !== 'string' || !Array.isArray(structuredPatch)) return null;
  const hunks = structuredPatch.map(asObject).map(({ oldStart, oldLines, newStart, newLines, lines }) => ({
    header: `@@ -${Number(oldStart)},${Number(oldLines)} +${Number(newStart)},${Number(newLines)} @@`,
    body: asList(lines).map(asText).join('\n'),
  }));
  if (hunks.length === 0) return { file: wholeFile(path, asText(content) ?? '', '+'), body: asText(content) ?? '' };
  return {
    file: editedFile(path, hunks.map(({ header, body }) => `${header}\n${body}\n`).join('')),
    body: hunks.map(({ body }) => body).join('\n'),
  };
}

function presentResults(results: IJsonObject[], text: string, toolResult: unknown): IItemContent {
  const callId = results.length === 1 ? asText(results[0]?.tool_use_id) : null;
  const isError = results.some(({ is_error }) => is_error);
  if (isError && DENIAL.test(text) && text.includes(STOPPED_WHILE_RUNNING))
    return { kind: 'tool', text: CALL_CUT_SHORT, callId, outcome: 'failed' };
  const change = changedFile(toolResult);
  // If the command itself printed tags like those that the CLI adds to a result, its raw output is used, so that they
  // are not stripped.
  const printed = asText(asObject(toolResult).stdout) ?? '';
  const result = resultWithoutWrappers(printed) === printed ? text.replace(OUR_HOOK, '') : printed;
  return {
    kind: change ? 'file-change' : 'tool',
    text: change
      ? `${change.file.path}\n${change.body}`
      : (describeOwnResult(toolResult) ?? subagentReportIn(result) ?? result),
    files: change ? [withoutDiff(change.file)] : [],
    callId,
    outcome: isError ? (DENIAL.test(text) ? 'denied' : 'failed') : 'succeeded',
    isPreview: results.some(({ content }) => SAVED_OUTPUT.test(asText(blocksOf(content)[0]?.text) ?? '')),
  };
}

function joinTags(text: string, names: string[]): string {
  return names
    .map((name) => tagContent(text, name))
    .filter(Boolean)
    .join('\n');
}

/**
 * Turns the markup that the CLI itself writes in user messages into an item's content. Undefined for any other text.
 */
function presentMarkup(text: string): IItemContent | null | undefined {
  if (/^<(task-notification|local-command-caveat)>/.test(text)) return null;
  if (text.startsWith(INTERRUPTION_MARKER)) return { kind: 'notice', text };
  if (/^<local-command-std(out|err)>/.test(text))
    return { kind: 'notice', text: joinTags(text, ['local-command-stdout', 'local-command-stderr']) };
  if (/^<bash-(input|stdout|stderr)>/.test(text))
    return { kind: 'command', text: joinTags(text, ['bash-input', 'bash-stdout', 'bash-stderr']) };
  const name = /^<command-(message|name)>/.test(text) && tagContent(text, 'command-name');
  if (!name) return undefined;
  const sentText = `${name} ${tagContent(text, 'command-args') ?? ''}`.trim();
  return { kind: 'user-message', text: sentText, sentText };
}

function presentUserText(blocks: IJsonObject[], text: string, isLiteral: boolean | undefined): IItemContent | null {
  const texts = blocks.filter(({ type }) => type === 'text').map(blockText);
  // An input's text is its first block that is not an attached file, since we send the files before the text.
  const sentText = texts.find((each) => !ATTACHMENT_LABEL.test(each)) ?? texts.at(-1) ?? '';
  const markup = isLiteral ? undefined : presentMarkup(sentText);
  if (markup !== undefined) return markup;
  // A reader gets the person's words first, which a long file would otherwise push past the end of the item's text.
  const parts = blocks.map(blockText);
  const files = parts.filter((each) => ATTACHMENT_LABEL.test(each));
  const reordered = [...parts.filter((each) => !files.includes(each)), ...files].join('\n');
  return { kind: 'user-message', text: files.length > 0 ? reordered : text, sentText };
}

/** A message as the CLI would show it, or null for one that it hides. */
export function presentMessage({
  role,
  content,
  toolResult,
  isApiError,
  isLiteral,
  sessionId,
}: IMessage): IItemContent | null {
  const blocks = blocksOf(content).filter(({ type }) => !HIDDEN_BLOCKS.has(type));
  if (blocks.length === 0) return null;
  const text = blocks.map(blockText).join('\n');
  const calls = blocks.filter(({ type }) => type === 'tool_use');
  const results = blocks.filter(({ type }) => type === 'tool_result');
  if (calls.length > 1) return { kind: 'tool', text, callId: null };
  if (calls[0]) return { kind: 'tool', text, callId: asText(calls[0].id), ...presentOwnTool(calls[0], sessionId) };
  if (results.length > 0) return presentResults(results, text, toolResult);
  if (role === 'user') return presentUserText(blocks, text, isLiteral);
  return { kind: isApiError ? 'notice' : 'agent-message', text };
}

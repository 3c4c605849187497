import type { IImageSource, IItemAddress, IStoredDetail } from '../../port-history.ts';
import { blocksOf, blockText, changedFile } from '../items.ts';
import { asObject, asText, type IJsonObject } from '../untyped-json.ts';
import type { IEntry } from './entries.ts';
import { contentOf, type IChainRecord } from './records.ts';
import type { Transcript } from './transcript.ts';

const MAX_ANCESTORS = 32;

type IParts = Pick<IStoredDetail, 'command' | 'tool'>;

const NO_PARTS: IParts = { command: null, tool: null };

function blocksIn(record: IChainRecord | null): IJsonObject[] {
  return record ? blocksOf(contentOf(record.raw)) : [];
}

/**
 * Walks back through the visible ancestors of an entry within its turn, and returns the first value that `pick` finds
 * in one.
 */
function findBefore<Found>(
  transcript: Transcript,
  entry: IEntry,
  pick: (record: IChainRecord | null) => Found | undefined,
): Found | undefined {
  let ancestor = transcript.entries.at(entry.parent);
  for (let depth = 0; ancestor?.turn === entry.turn && depth < MAX_ANCESTORS; depth++) {
    const found = ancestor.kind === null ? undefined : pick(transcript.record(ancestor));
    if (found !== undefined) return found;
    ancestor = transcript.entries.at(ancestor.parent);
  }
  return undefined;
}

/** Claude Code records no exit code and no duration. */
function commandPart(command: string | null, output: string | null): IParts {
  return { command: { command, output, exitCode: null, durationMs: null }, tool: null };
}

function toolParts(call: IJsonObject | undefined, result: IJsonObject | undefined, toolResult: unknown): IParts {
  const name = asText(call?.name);
  const text = result ? blockText(result) : null;
  if (name === 'Bash') {
    const { stdout, stderr } = asObject(toolResult);
    const streams = [asText(stdout), asText(stderr)].filter(Boolean).join('\n');
    return commandPart(asText(asObject(call?.input).command), streams || text);
  }
  const [, server = null, tool = name] = name?.match(/^mcp__(.+?)__(.+)$/) ?? [];
  const input = call?.input === undefined ? null : JSON.stringify(call.input);
  return { command: null, tool: { server, name: tool, input, result: text } };
}

function partsOf(transcript: Transcript, entry: IEntry, record: IChainRecord): IParts {
  const { content, role, raw } = record;
  if (content?.kind === 'command') {
    if (role === 'step') return commandPart(content.text, null);
    const input = findBefore(transcript, entry, (each) => (each?.id === content.callId ? each?.content : undefined));
    return commandPart(input?.text ?? null, content.text);
  }
  const blocks = blocksIn(record);
  const result = blocks.find(({ type }) => type === 'tool_result');
  const isTheCall = ({ type, id }: IJsonObject): boolean =>
    type === 'tool_use' && (!result || id === result.tool_use_id);
  const call = result
    ? findBefore(transcript, entry, (each) => blocksIn(each).find(isTheCall))
    : blocks.find(isTheCall);
  return call || result ? toolParts(call, result, raw.toolUseResult) : NO_PARTS;
}

function imagesIn(blocks: IJsonObject[]): IImageSource[] {
  return blocks.flatMap(({ type, content, source }): IImageSource[] => {
    if (type === 'tool_result') return imagesIn(blocksOf(content));
    const data = asObject(source).type === 'base64' ? asText(asObject(source).data) : null;
    return type === 'image' ? [data === null ? null : { data }] : [];
  });
}

export function readDetail(transcript: Transcript, address: IItemAddress): IStoredDetail | null {
  const entry = transcript.find(address);
  if (!entry) return null;
  const record = transcript.record(entry);
  const change = entry.kind === 'file-change' ? changedFile(record?.raw.toolUseResult) : null;
  return {
    item: transcript.item(entry, record, null),
    ...(record ? partsOf(transcript, entry, record) : NO_PARTS),
    files: change ? [change.file] : [],
    images: imagesIn(blocksIn(record)),
  };
}

import { withoutWrappers } from '../../wrappers.ts';
import { ATTACHMENT_LABEL, blocksOf } from '../items.ts';
import { asText, type IJsonObject } from '../untyped-json.ts';

/**
 * Whether a record's text was sent as plain text, as we send it. The CLI marks such a prompt. It does not mark
 * steering, which we send as one string, where an editor sends blocks and names itself as the entry point.
 */
export function isVerbatim(raw: IJsonObject, content: unknown): boolean {
  if (raw.queueSkipSlashCommands === true) return true;
  const isFromProgram = raw.promptSource === 'sdk' || raw.type === 'attachment';
  return isFromProgram && raw.entrypoint === 'sdk-cli' && typeof content === 'string';
}

/** The blocks of a prompt or of steering, without what an editor or the CLI added to them for the model. */
export function promptBlocks(raw: IJsonObject, content: unknown): IJsonObject[] {
  const blocks = blocksOf(content);
  // We put an input's text last, after its files.
  const verbatim = isVerbatim(raw, content) ? blocks.at(-1) : undefined;
  return blocks.flatMap((block): IJsonObject[] => {
    const text = block.type === 'text' ? asText(block.text) : null;
    if (!text || block === verbatim || ATTACHMENT_LABEL.test(text)) return [block];
    const words = withoutWrappers(text);
    return words ? [{ ...block, text: words }] : [];
  });
}

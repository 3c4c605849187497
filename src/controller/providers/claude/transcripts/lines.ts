import type { IOpenFile, ISpan } from '../../../../shared/node/regular-file.ts';
import * as fileLines from '../../../system/file-lines.ts';

const SUBAGENT_PATH = /\/subagents\/agent-[^/]+$/;

type IValue = fileLines.ILine['value'];

/**
 * Clears `isSidechain` on a record of a subagent's own transcript. The CLI sets it on every record there, to mean "not
 * the main conversation", but in that file they are the conversation.
 */
function inItsFile({ path }: IOpenFile, value: IValue): IValue {
  const isSubagents = typeof value === 'object' && value.isSidechain === true && SUBAGENT_PATH.test(path);
  return isSubagents ? { ...value, isSidechain: false } : value;
}

/** One record of a transcript. */
export function readLine(file: IOpenFile, span: ISpan): IValue {
  return inItsFile(file, fileLines.readLine(file, span));
}

/** The records of a transcript, from a position on. */
export function* readLines(file: IOpenFile, from: number): Generator<fileLines.ILine, void> {
  for (const line of fileLines.readLines(file, from)) {
    line.value = inItsFile(file, line.value);
    yield line;
  }
}

// A subagent has a transcript of its own, in a folder beside its session's. It is read as a session whose ID is that
// session's and the ID of the tool call that started it.

import { lstatSync, readdirSync } from 'node:fs';
import { unlessMissing } from '../../../../shared/node/files.ts';
import { type IOpenFile, openFile } from '../../../../shared/node/regular-file.ts';
import { blocksOf } from '../items.ts';
import { asObject, asText } from '../untyped-json.ts';
import { readLine, readLines } from './lines.ts';
import type { ITranscriptFile } from './projects.ts';

const DESCRIPTION_NAME = /^agent-([\w-]+)\.meta\.json$/;

export function parseSubagentId(nativeId: string): { sessionId: string; callId: string } | undefined {
  const [, sessionId, callId] = nativeId.match(/^([\da-f-]{36})\.([\w-]+)$/) ?? [];
  return sessionId && callId ? { sessionId, callId } : undefined;
}

/**
 * Finds a subagent through its description file, which names the tool call from the moment that the subagent starts.
 */
function agentIdByDescription(folder: string, callId: string): string | undefined {
  const names = unlessMissing(() => readdirSync(folder)) ?? [];
  const isTheOne = (name: string): boolean => {
    using file = openFile(`${folder}/${name}`);
    return asObject(readLine(file, { start: 0, length: file.stats.size })).toolUseId === callId;
  };
  return names.find((name) => DESCRIPTION_NAME.test(name) && isTheOne(name))?.match(DESCRIPTION_NAME)?.[1];
}

/** Finds a subagent through the call's result, which is the only place where older versions name it. */
function agentIdByResult(session: IOpenFile, callId: string): string | undefined {
  for (const { value } of readLines(session, 0)) {
    const { message, toolUseResult } = asObject(value);
    if (blocksOf(asObject(message).content).some(({ tool_use_id: id }) => id === callId))
      return asText(asObject(toolUseResult).agentId)?.match(/^[\w-]+$/)?.[0];
  }
  return undefined;
}

/**
 * Finds the transcript of the subagent that a tool call of this session started. Undefined if the subagent has not
 * begun one.
 */
export function findSubagentTranscript(
  sessionPath: string,
  nativeId: string,
  callId: string,
): ITranscriptFile | undefined {
  const folder = `${sessionPath.slice(0, -'.jsonl'.length)}/subagents`;
  using session = openFile(sessionPath);
  const agentId = agentIdByDescription(folder, callId) ?? agentIdByResult(session, callId);
  const path = `${folder}/agent-${agentId}.jsonl`;
  const stats = agentId === undefined ? undefined : lstatSync(path, { throwIfNoEntry: false });
  return stats && { nativeId, path, stats };
}

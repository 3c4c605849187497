import { isatty } from 'node:tty';
import { colors } from 'consola/utils';
import { isUuid } from '../../client/sdk/channel.ts';
import type { HqClient } from '../../client/sdk/client.ts';
import type { ITurnChoice, Thread } from '../../client/sdk/thread.ts';
import { conflict, hasErrorCode, invalidRequest } from '../../contracts/errors.ts';
import type { IChangedFile } from '../../contracts/worktrees.ts';
import { withClient } from '../client.ts';
import type { Invocation } from '../command.ts';
import { printNote, printResult, printText, wantsJson } from '../output.ts';
import { table } from '../terminal/layout.ts';
import { oneLine, plain } from '../terminal/plain.ts';

const PATH_WIDTH = 200;
const COLORS: [start: RegExp, paint: (line: string) => string][] = [
  [/^(diff --git|\+\+\+|---) /, colors.bold],
  [/^@@/, colors.cyan],
  [/^\+/, colors.green],
  [/^-/, colors.red],
];

function withThread<Value>(
  invocation: Invocation,
  work: (thread: Thread, hq: HqClient) => Promise<Value>,
): Promise<Value> {
  return withClient(invocation, async (hq) => work(await hq.threads.get(invocation.argument(0)), hq));
}

/** A turn's ID can be a UUID too, so the ledger is asked which this is. */
async function chosenTurn(hq: HqClient, given: string | undefined): Promise<ITurnChoice> {
  const id = given?.trim();
  if (id === undefined || !isUuid(id)) return { turnId: id };
  return hq.request({ kind: 'action-receipt', actionId: id }).then(
    (): ITurnChoice => ({ actionId: id }),
    (error: unknown): ITurnChoice => {
      if (hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND')) return { turnId: id.toLowerCase() };
      throw error;
    },
  );
}

/** The latest input's turn. One that the agent began by itself has no checkpoint. */
async function latestTurn(hq: HqClient, { id: threadId, name }: Thread): Promise<ITurnChoice> {
  for (let cursor: string | undefined; ; ) {
    const { data, nextCursor } = (await hq.request({ kind: 'actions', threadId, cursor })).result;
    const input = data.find(({ commandKind, turnId }) => turnId && ['message', 'queue'].includes(commandKind));
    if (input) return { actionId: input.id };
    if (!nextCursor) throw conflict(`Thread ${name} has no latest turn.`);
    cursor = nextCursor;
  }
}

function describeFiles(files: IChangedFile[]): string {
  const lines = files.map(({ status, path, oldPath, isBinary, added, removed }): string => {
    const name = oneLine(oldPath === null ? path : `${oldPath} -> ${path}`, PATH_WIDTH);
    return `${status.padEnd(8)}  ${name}  ${isBinary ? '(binary)' : `+${added} -${removed}`}\n`;
  });
  return lines.join('');
}

function paint(patch: string): string {
  return plain(patch)
    .split('\n')
    .map((line) => COLORS.find(([start]) => start.test(line))?.[1](line) ?? line)
    .join('\n');
}

/** In a pipe the patch is exact, for `git apply`. */
export function diff(invocation: Invocation): Promise<undefined> {
  const given = invocation.positionals[1];
  if (invocation.has('last') && given !== undefined) throw invalidRequest('Give TURN or --last, and not both.');
  return withThread(invocation, async (thread, hq): Promise<undefined> => {
    const result = await thread.diff(await (invocation.has('last') ? latestTurn(hq, thread) : chosenTurn(hq, given)));
    const { files, isTruncated, fromTree, toTree } = result;
    if (invocation.has('json')) return printResult(invocation, 'turn-diff', result);
    const patch = files.map((file) => file.diff ?? '').join('');
    printText(invocation.has('stat') ? describeFiles(files) : isatty(1) ? paint(patch) : patch);
    if (files.length === 0 && isatty(1)) printNote('No file was changed.');
    if (isTruncated) printNote(`Some of it was left out for size. "git diff ${fromTree} ${toTree}" shows all.`);
  });
}

export function undo(invocation: Invocation): Promise<undefined> {
  return withThread(invocation, async (thread, hq): Promise<undefined> => {
    const result = await thread.undo(await chosenTurn(hq, invocation.positionals[1]));
    const redo = `jg-agent-hq thread-undo ${thread.name} ${result.actionId}`;
    const sentence = `${describeFiles(result.files)}The files are back as they were. The agent was not told. To redo: ${redo}`;
    return printResult(invocation, 'thread-undo', result, () => sentence);
  });
}

export async function list(invocation: Invocation): Promise<undefined> {
  const data = await withClient(invocation, (hq) => hq.worktrees.list());
  if (wantsJson(invocation) || data.length === 0)
    return printResult(invocation, 'worktrees', { data, nextCursor: null }, () => 'No thread has a worktree.');
  const rows = data.map(({ name, branch, uncommittedCount, unmergedCount, isMissing, path }) => ({
    ...{ thread: name, branch, uncommitted: uncommittedCount, unmerged: unmergedCount },
    path: isMissing ? '(missing)' : path,
  }));
  return printText(`${table(rows, 0)}\n`);
}

export function merge(invocation: Invocation): Promise<undefined> {
  return withThread(invocation, async (thread, hq): Promise<undefined> => {
    await hq.worktrees.merge(thread.id, { message: invocation.text('message'), into: invocation.text('into') });
    const record = await thread.read();
    const sentence = `${record.worktree?.repositoryRoot} now has all of ${record.worktree?.branch}. When you are done with it: jg-agent-hq worktree remove ${record.name}`;
    return printResult(invocation, 'worktree-merge', record, () => sentence);
  });
}

export function remove(invocation: Invocation): Promise<undefined> {
  return withThread(invocation, async (thread, hq): Promise<undefined> => {
    await hq.worktrees.remove(thread.id, { force: invocation.has('force') || undefined });
    const record = await thread.read();
    return printResult(
      invocation,
      'worktree-remove',
      record,
      () => `The worktree and the branch ${record.worktree?.branch} are gone.`,
    );
  });
}

import { isatty } from 'node:tty';
import { isUuid } from '../../../controller/client/sdk/channel.ts';
import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { ITurnChoice, Thread } from '../../../controller/client/sdk/thread.ts';
import { describeMerged } from '../../../controller/contracts/worktrees/files-changes.ts';
import type { IFilesChange } from '../../../controller/contracts/worktrees/worktrees.ts';
import { conflict, hasErrorCode, invalidRequest } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { printError, printNote, printResult, printText, printWarning, wantsJson } from '../../framework/output.ts';
import { table } from '../../terminal/layout.ts';
import { withClient } from '../common/client.ts';
import { askAbout, describeChange, describeCut, describeFiles, paint, patchOf, shouldAsk } from './file-changes.ts';

const NEEDS_A_PERSON = 3;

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

/** In a pipe the patch is exact, for `git apply`. */
export function diff(invocation: Invocation): Promise<undefined> {
  const given = invocation.positionals[1];
  if (invocation.has('last') && given !== undefined) throw invalidRequest('Give TURN or --last, and not both.');
  return withThread(invocation, async (thread, hq): Promise<undefined> => {
    const result = await thread.diff(await (invocation.has('last') ? latestTurn(hq, thread) : chosenTurn(hq, given)));
    const { files, isTruncated, warnings } = result;
    if (invocation.has('json')) return printResult(invocation, 'turn-diff', result);
    const patch = patchOf(result);
    printText(invocation.has('stat') ? describeFiles(files) : isatty(1) ? paint(patch) : patch);
    if (files.length === 0 && isatty(1)) printNote('No file was changed.');
    if (isTruncated) printNote(describeCut(result));
    for (const warning of warnings) printWarning(warning);
  });
}

function printPreview(invocation: Invocation, change: IFilesChange, remark: string | null): Promise<undefined> {
  const advice = remark ?? `To do exactly this, run it again with: --expect ${change.digest}`;
  return printResult(invocation, `${change.kind}-preview`, change, () => describeChange(change) + advice);
}

function declined(): number {
  printNote('Nothing was changed.');
  return 1;
}

function readUnattributed(invocation: Invocation): 'undo' | 'keep' | undefined {
  const choice = invocation.text('unattributed')?.trim().toLowerCase();
  if (choice === undefined || choice === 'undo' || choice === 'keep') return choice;
  throw invalidRequest('--unattributed takes "undo" or "keep".');
}

export function undo(invocation: Invocation): Promise<number | undefined> {
  let unattributed = readUnattributed(invocation);
  return withThread(invocation, async (thread, hq): Promise<number | undefined> => {
    const turn = await chosenTurn(hq, invocation.positionals[1]);
    if (invocation.has('dry-run'))
      return printPreview(invocation, await thread.previewUndo({ ...turn, unattributed }), null);
    let expectedDigest = invocation.text('expect');
    const isAsked = shouldAsk(invocation);
    while (isAsked && expectedDigest === undefined) {
      const preview = await thread.previewUndo({ ...turn, unattributed });
      const answer = await askAbout(
        preview,
        'Undo all of this?',
        preview.unattributed.length > 0 ? { keep: '[k]eep those' } : {},
      );
      if (answer === 'no') return declined();
      if (answer === 'keep') unattributed = 'keep';
      else expectedDigest = preview.digest;
    }
    const result = await thread.undo({ ...turn, unattributed, expectedDigest }).catch((error: unknown): null => {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT') || error.reason !== 'needs-confirmation') throw error;
      printError(error.toJSON(), invocation.has('json'));
      return null;
    });
    if (!result) return NEEDS_A_PERSON;
    const redo = `jg-agent-hq thread-undo ${thread.name} ${result.actionId}`;
    const sentence = `${isAsked ? '' : describeChange(result.change)}Undone. The agent was not told. To redo: ${redo}`;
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
  printText(`${table(rows, 0)}\n`);
  for (const { name, warning } of data) if (warning) printWarning(`${name}: ${warning}`);
}

export function merge(invocation: Invocation): Promise<number | undefined> {
  return withThread(invocation, async (thread, hq): Promise<number | undefined> => {
    const into = invocation.text('into');
    const preview =
      invocation.has('dry-run') || shouldAsk(invocation)
        ? await hq.worktrees.previewMerge(thread.id, { into })
        : undefined;
    if (preview && invocation.has('dry-run')) {
      const remark = preview.refusal ?? (preview.isEmpty ? describeMerged(preview) : null);
      await printPreview(invocation, preview, remark);
      return preview.refusal ? 1 : 0;
    }
    if (preview?.refusal) throw conflict(`Nothing was merged. ${preview.refusal}`);
    if (preview && !preview.isEmpty && (await askAbout(preview, `Merge this into ${preview.into}?`)) === 'no')
      return declined();
    const expectedDigest = preview?.digest ?? invocation.text('expect');
    const change = await hq.worktrees.merge(thread.id, { message: invocation.text('message'), into, expectedDigest });
    const record = await thread.read();
    const sentence = `${preview ? '' : describeChange(change)}${describeMerged(change)} When you are done with it: jg-agent-hq worktree remove ${record.name}`;
    return printResult(invocation, 'worktree-merge', { ...record, change }, () => sentence);
  });
}

export function remove(invocation: Invocation): Promise<number | undefined> {
  return withThread(invocation, async (thread, hq): Promise<number | undefined> => {
    if (invocation.has('dry-run')) {
      const preview = await hq.worktrees.previewRemoval(thread.id);
      const remark = preview.loss
        ? `To lose exactly this, run it again with: --force --expect ${preview.digest}`
        : 'It would lose nothing.';
      return printPreview(invocation, preview, remark);
    }
    const isAsked = shouldAsk(invocation) && !invocation.has('force') && !(await thread.read()).worktree?.isRemoved;
    const preview = isAsked ? await hq.worktrees.previewRemoval(thread.id) : undefined;
    if (preview?.loss && (await askAbout(preview, `${preview.loss} Remove it all the same?`)) === 'no')
      return declined();
    const force = invocation.has('force') || Boolean(preview?.loss) || undefined;
    const change = await hq.worktrees.remove(thread.id, {
      force,
      expectedDigest: preview?.digest ?? invocation.text('expect'),
    });
    const record = await thread.read();
    const sentence = `${change && !preview ? describeChange(change) : ''}The worktree and the branch ${record.worktree?.branch} are gone.`;
    return printResult(invocation, 'worktree-remove', { ...record, change }, () => sentence);
  });
}

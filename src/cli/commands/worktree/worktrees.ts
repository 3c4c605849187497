// The commands that show, undo, merge and remove what a thread changed on disk.

import { isatty } from 'node:tty';
import type { HqClient, ITurnChoice, Thread } from '../../../controller/client/index.ts';
import { describeMerged } from '../../../controller/contracts/worktrees/files-changes.ts';
import type { IFilesChange } from '../../../controller/contracts/worktrees/worktrees.ts';
import { conflict, hasErrorCode, invalidRequest } from '../../../shared/base/errors.ts';
import {
  EXIT,
  type IInvocation,
  printEnvelope,
  printError,
  printNote,
  printResult,
  printText,
  printWarning,
} from '../../framework/index.ts';
import { declined, findThread, findTurn, receiptsOfWork, shouldAsk, withSpinner, withThread } from '../common/index.ts';
import { askAbout, describeChange, describeCut, describeFiles, paint, patchOf } from './file-changes.ts';

type ITurnValues = { thread: string; turn: string | undefined };
type IPreviewValues = { thread: string; dryRun: boolean; expect: string | undefined; yes: boolean };

async function chosenTurn(hq: HqClient, thread: Thread, given: string | undefined): Promise<ITurnChoice> {
  return given === undefined ? {} : findTurn(hq, thread.id, given);
}

/**
 * The turn of the thread's latest input. A turn that the agent started by itself is skipped, since it has no
 * checkpoint.
 */
async function latestTurn(hq: HqClient, { id: threadId, name }: Thread): Promise<ITurnChoice> {
  for await (const { id, commandKind, turnId } of receiptsOfWork(hq, threadId))
    if (turnId && ['message', 'queue'].includes(commandKind)) return { actionId: id };
  throw conflict(`Thread ${name} has no latest turn.`);
}

/** Prints a patch. When piped it is exact, so that `git apply` can take it. */
export function diff(
  invocation: IInvocation<ITurnValues & { last: boolean; stat: boolean; against: string | undefined }>,
): Promise<undefined> {
  const { turn: given, last, stat, against } = invocation.values;
  if (last && given !== undefined) throw invalidRequest('Give TURN or --last, and not both.');
  return withThread(invocation, async (thread, hq): Promise<undefined> => {
    const againstThreadId = against === undefined ? undefined : (await findThread(hq, against)).id;
    const turn = await (last ? latestTurn(hq, thread) : chosenTurn(hq, thread, given));
    const result = await thread.diff({ ...turn, againstThreadId });
    const { files, isTruncated, warnings } = result;
    if (invocation.isJson) return printEnvelope('turn-diff', result);
    const patch = patchOf(result);
    printText(stat ? describeFiles(files) : isatty(1) ? paint(patch) : patch);
    if (files.length === 0 && warnings.length === 0 && isatty(1)) printNote('No file was changed.');
    if (isTruncated) printNote(describeCut(result));
    for (const warning of warnings) printWarning(warning);
  });
}

function printPreview(invocation: IInvocation, change: IFilesChange, remark: string | null): undefined {
  const advice = remark ?? `To do exactly this, run it again with: --expect ${change.digest}`;
  return printResult(invocation, `${change.kind}-preview`, change, () => describeChange(change) + advice);
}

export function undo(
  invocation: IInvocation<ITurnValues & IPreviewValues & { unattributed: 'undo' | 'keep' | undefined }>,
): Promise<number | undefined> {
  let { unattributed } = invocation.values;
  return withThread(invocation, async (thread, hq): Promise<number | undefined> => {
    const turn = await chosenTurn(hq, thread, invocation.values.turn);
    if (invocation.values.dryRun)
      return printPreview(invocation, await thread.previewUndo({ ...turn, unattributed }), null);
    let expectedDigest = invocation.values.expect;
    const isAsked = shouldAsk(invocation);
    while (isAsked && expectedDigest === undefined) {
      const preview = await thread.previewUndo({ ...turn, unattributed });
      const answer = await askAbout(
        preview,
        `Undo ${preview.subject}?`,
        preview.unattributed.length > 0 ? { keep: '[k]eep those' } : {},
      );
      if (answer === 'no') return declined();
      if (answer === 'keep') unattributed = 'keep';
      else expectedDigest = preview.digest;
    }
    const result = await thread.undo({ ...turn, unattributed, expectedDigest }).catch((error: unknown): null => {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT') || error.reason !== 'needs-confirmation') throw error;
      printError(error.toJSON(), invocation.isJson);
      return null;
    });
    if (!result) return EXIT.needsPerson;
    const redo = `jg-agent-hq thread-undo ${thread.name} ${result.actionId}`;
    const sentence = `${isAsked ? '' : describeChange(result.change)}Undid ${result.change.subject}. The agent was not told. To redo: ${redo}`;
    return printResult(invocation, 'thread-undo', result, () => sentence);
  });
}

export function merge(
  invocation: IInvocation<
    IPreviewValues & Record<'message' | 'into' | 'check', string | undefined> & { squash: boolean }
  >,
): Promise<number | undefined> {
  return withThread(invocation, async (thread, hq): Promise<number | undefined> => {
    const { into, check, message } = invocation.values;
    const squash = invocation.values.squash || undefined;
    const preview =
      invocation.values.dryRun || shouldAsk(invocation)
        ? await hq.worktrees.previewMerge(thread.id, { into, squash })
        : undefined;
    if (preview && invocation.values.dryRun) {
      const remark = preview.refusal ?? (preview.isEmpty ? describeMerged(preview) : null);
      printPreview(invocation, preview, remark);
      return preview.refusal ? EXIT.failed : EXIT.done;
    }
    if (preview?.refusal) throw conflict(`Nothing was merged. ${preview.refusal}`);
    if (
      preview &&
      !preview.isEmpty &&
      (await askAbout(preview, `Merge this into ${preview.into}${squash ? ', as one commit' : ''}?`)) === 'no'
    )
      return declined();
    const expectedDigest = preview?.digest ?? invocation.values.expect;
    const change = await withSpinner((progress) =>
      hq.worktrees.merge(thread.id, { message, into, squash, check, expectedDigest, ...progress }),
    );
    const record = await thread.read();
    const sentence = `${preview ? '' : describeChange(change)}${describeMerged(change)} When you are done with it: jg-agent-hq worktree remove ${record.name}`;
    return printResult(invocation, 'worktree-merge', { ...record, change }, () => sentence);
  });
}

export function remove(invocation: IInvocation<IPreviewValues & { force: boolean }>): Promise<number | undefined> {
  return withThread(invocation, async (thread, hq): Promise<number | undefined> => {
    if (invocation.values.dryRun) {
      const preview = await hq.worktrees.previewRemoval(thread.id);
      const remark = preview.loss
        ? `To lose exactly this, run it again with: --force --expect ${preview.digest}`
        : 'It would lose nothing.';
      return printPreview(invocation, preview, remark);
    }
    const isAsked = shouldAsk(invocation) && !invocation.values.force && !(await thread.read()).worktree?.isRemoved;
    const preview = isAsked ? await hq.worktrees.previewRemoval(thread.id) : undefined;
    if (preview?.loss && (await askAbout(preview, `${preview.loss} Remove it all the same?`)) === 'no')
      return declined();
    const force = invocation.values.force || Boolean(preview?.loss) || undefined;
    const expectedDigest = preview?.digest ?? invocation.values.expect;
    const change = await withSpinner((progress) =>
      hq.worktrees.remove(thread.id, { force, expectedDigest, ...progress }),
    );
    const record = await thread.read();
    const sentence = `${change && !preview ? describeChange(change) : ''}The worktree and the branch ${record.worktree?.branch} are gone.`;
    return printResult(invocation, 'worktree-remove', { ...record, change }, () => sentence);
  });
}

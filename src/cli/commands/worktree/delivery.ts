// The commands that carry a worktree's work onwards: commit, update, pull request, review and prune.

import { conflictPrompt, type IFinding, type IPruneResult, type IReview } from '../../../controller/client/index.ts';
import type { IWorktreeResult } from '../../../controller/contracts/worktrees/delivery.ts';
import { counted, describeResult } from '../../../controller/contracts/worktrees/files-changes.ts';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import { revealedLine } from '../../../shared/base/revealed.ts';
import {
  EXIT,
  type IInvocation,
  plain,
  printError,
  printNote,
  printResult,
  printText,
  STOP_SIGNALS,
} from '../../framework/index.ts';
import { Spinner } from '../../terminal/index.ts';
import {
  confirm,
  declined,
  findThread,
  readRules,
  shouldAsk,
  withClient,
  withThread,
  withTurnSession,
} from '../common/index.ts';
import type { IRuleValues } from '../flags.ts';
import { describeFiles } from './file-changes.ts';

type IText = string | undefined;
type ICommitValues = { thread: string; message: IText };

export function commit(invocation: IInvocation<ICommitValues>): Promise<undefined> {
  return withThread(invocation, async (thread, hq): Promise<undefined> => {
    const result = await hq.worktrees.commit(thread.id, { message: invocation.values.message });
    return printResult(invocation, result.kind, result, () => describeResult(result));
  });
}

export async function update(
  invocation: IInvocation<
    ICommitValues & IRuleValues & { from: IText; resolve: boolean; keepConflicts: boolean; stream: boolean }
  >,
): Promise<number | undefined> {
  const { from, message, resolve, keepConflicts } = invocation.values;
  const result = await withThread(invocation, (thread, hq) =>
    hq.worktrees.update(thread.id, { from, message, keepConflicts: resolve || keepConflicts || undefined }),
  ).catch((error: unknown): null => {
    if (!hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT') || error.reason !== 'needs-confirmation') throw error;
    printError(error.toJSON(), invocation.isJson);
    return null;
  });
  if (!result) return EXIT.needsPerson;
  if (!resolve || result.conflicts.length === 0) {
    printResult(invocation, result.kind, result, () => describeResult(result));
    return result.conflicts.length > 0 ? EXIT.needsPerson : EXIT.done;
  }
  const status = await withTurnSession(invocation, undefined, async (hq, session): Promise<number> => {
    const thread = await findThread(hq, invocation.values.thread);
    const { rules: configured } = await hq.config.runDefaults({ workspaceRoot: thread.workspaceRoot });
    const { allow, deny, unmatched = configured.unmatched } = invocation.values;
    const rules = readRules({ allow: [...allow, ...configured.allow], deny, unmatched });
    return session.follow(hq, session.own(thread.send(conflictPrompt(result), { rules, ...session.waitOptions() })));
  });
  if (status !== EXIT.done) {
    printNote(
      `The update is not finished. Once the conflicts are resolved, run: jg-agent-hq worktree commit ${invocation.values.thread}`,
    );
    return status;
  }
  await withThread(invocation, (thread, hq) => hq.worktrees.commit(thread.id));
  const finished = { ...result, conflicts: [] };
  return printResult(invocation, result.kind, finished, () => describeResult(finished));
}

export function pullRequest(
  invocation: IInvocation<
    ICommitValues &
      Record<'title' | 'body' | 'into' | 'remote', IText> &
      Record<'draft' | 'withMine' | 'dryRun' | 'yes', boolean>
  >,
): Promise<number | undefined> {
  const { title, body, into, remote, message, draft, dryRun } = invocation.values;
  return withThread(invocation, async (thread, hq): Promise<number | undefined> => {
    if (dryRun || (shouldAsk(invocation) && !(await thread.read()).worktree?.pullRequest)) {
      const proposed = await hq.worktrees.describe(thread.id, 'pull-request');
      const shown = { title: title ?? proposed.title, body: body ?? proposed.body };
      const files = describeFiles((await thread.diff()).files);
      const text = `${shown.title}\n\n${shown.body}`.trim();
      if (dryRun) return printResult(invocation, 'worktree-description', shown, () => `${text}\n\n${files}`);
      printText(`${plain(text)}\n\n${files}\n`);
      if (!(await confirm('Push the work, and open a pull request with this text?'))) return declined();
    }
    const options = { title, body, into, remote, message, isDraft: draft || undefined };
    const open = (withMine: boolean): Promise<IWorktreeResult<'worktree-pr'>> =>
      hq.worktrees.openPullRequest(thread.id, { ...options, withMine: withMine || undefined });
    const result = await open(invocation.values.withMine).catch(async (error: unknown) => {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT') || error.reason !== 'needs-confirmation') throw error;
      printError(error.toJSON(), invocation.isJson);
      return shouldAsk(invocation) && (await confirm('Publish that too?')) ? open(true) : null;
    });
    if (!result) return EXIT.needsPerson;
    return printResult(invocation, result.kind, result, () => describeResult(result));
  });
}

function describeReview({ provider, summary, findings }: IReview): string {
  const describe = ({ file, line, severity, title, detail, isInDiff }: IFinding): string =>
    `${revealedLine(`${file}:${line}: ${severity}: ${title}`)}${isInDiff ? '' : ' (not in the diff)'}\n${detail.trim().replace(/^/gm, '  ')}`;
  return [summary, ...findings.map(describe), `${counted(findings.length, 'finding')}, by ${provider}.`]
    .filter(Boolean)
    .join('\n\n');
}

export function review(
  invocation: IInvocation<{ thread: string; focus: string[] } & Record<'with' | 'model' | 'effort', IText>>,
): Promise<number | undefined> {
  const { with: provider, model, effort, focus } = invocation.values;
  return withThread(invocation, async (thread, hq): Promise<number | undefined> => {
    const stopping = new AbortController();
    for (const signal of STOP_SIGNALS) process.once(signal, () => stopping.abort());
    const spinner = new Spinner(() => (stopping.signal.aborted ? 'Stopping the reviewer' : `Reviewing ${thread.name}`));
    const options = { provider, model, effort, focus: focus.join(' ') || undefined, signal: stopping.signal };
    const result = await hq.worktrees
      .review(thread.id, options)
      .catch((error: unknown) => (stopping.signal.aborted ? null : Promise.reject(error)))
      .finally(() => spinner.stop());
    return result ? printResult(invocation, 'review', result, () => describeReview(result)) : EXIT.interrupted;
  });
}

export function prune(invocation: IInvocation<{ dryRun: boolean }>): Promise<undefined> {
  const { dryRun } = invocation.values;
  const describe = ({ removed, kept }: IPruneResult): string =>
    [
      ...removed.map(({ name, branch }) => `${dryRun ? 'Would remove' : 'Removed'} ${name} and its branch ${branch}.`),
      ...kept.map(({ name, reason }) => `${name} is merged, and stays. ${reason}`),
    ].join('\n') || 'No worktree is merged.';
  return withClient(invocation, async (hq): Promise<undefined> => {
    const result = await hq.worktrees.prune({ dryRun });
    return printResult(invocation, 'worktree-prune', result, () => describe(result));
  });
}

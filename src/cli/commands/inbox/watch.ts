// `inbox --watch`: prints each item as it comes and, on a terminal, asks about each approval and question.

import { createClient } from '../../../controller/client/index.ts';
import { locateProject, ProjectsWatch } from '../../../controller/client/projects/index.ts';
import { isStaleApproval } from '../../../controller/client/sdk/index.ts';
import { awaitsReply } from '../../../controller/contracts/inbox/item-state.ts';
import type { IProject } from '../../../controller/contracts/inbox/projects.ts';
import { deferred, Lanes, onAbort } from '../../../shared/base/async.ts';
import { toHqError } from '../../../shared/base/errors.ts';
import {
  type IInvocation,
  plain,
  printEnvelope,
  printNote,
  printText,
  printWarning,
  untilStopped,
  wantsJson,
} from '../../framework/index.ts';
import { terminalHandlers } from '../../terminal/index.ts';
import { describeRow, describeTrouble, type IRow, toRows } from './rows.ts';

type IHandlers = ReturnType<typeof terminalHandlers>;

/** Asks until the approval is answered, here or elsewhere, or the person leaves it. A changed file is shown again. */
async function ask(
  invocation: IInvocation,
  project: IProject,
  approvalId: string,
  handlers: IHandlers,
  gone: AbortSignal,
): Promise<void> {
  await using hq = createClient(locateProject(project, invocation.location().env), {
    autoStart: false,
    onWarning: printWarning,
  });
  for (;;) {
    const approval = (await hq.approvals.pending()).find(({ id }) => id === approvalId);
    if (!approval) return;
    const { onApproval, onQuestion, onElicitation } = handlers;
    const handler =
      approval.kind === 'question' ? onQuestion : approval.kind === 'elicitation' ? onElicitation : onApproval;
    const answer = await handler?.(approval, gone);
    if (gone.aborted) return printNote('That no longer waits for an answer.');
    if (answer === undefined || answer === null) return;
    try {
      await hq.approvals.reply(approvalId, answer, { expectedDigest: approval.presentation.digest });
      return printNote('Your answer is recorded.');
    } catch (error) {
      if (!isStaleApproval(error)) throw error;
    }
  }
}

export async function watch(invocation: IInvocation): Promise<undefined> {
  const stopped = untilStopped();
  const { env, stateRoot } = invocation.location();
  const projects = new ProjectsWatch(env, stopped);
  const handlers = wantsJson(invocation) ? {} : terminalHandlers({ stopped, pause: (asking) => asking() });
  const screen = new Lanes();
  /** Each item that has been printed, with the signal that aborts once it is gone. */
  const shown = new Map<string, AbortController>();
  let troubles: string[] = [];
  let printedText: string | undefined;

  const show = async (row: IRow, project: IProject | undefined, gone: AbortSignal): Promise<void> => {
    if (gone.aborted || stopped.aborted) return;
    printText(`\n${plain(describeRow(row))}\n`);
    if (project && handlers.onApproval && awaitsReply(row) && row.subject.type === 'thread')
      await ask(invocation, project, row.id, handlers, gone).catch((error: unknown) =>
        printWarning(toHqError(error).message),
      );
  };
  const update = (): void => {
    const inboxes = projects.all.filter(({ project }) => !invocation.project || project.stateRoot === stateRoot);
    const rows = toRows(inboxes);
    if (wantsJson(invocation)) {
      const result = {
        data: rows,
        notAnswering: inboxes.filter(({ state }) => state === 'not-answering').map(({ project }) => project.name),
      };
      if (JSON.stringify(result) !== printedText) printEnvelope('inbox', result);
      printedText = JSON.stringify(result);
      return;
    }
    const ids = new Set(rows.map(({ id }) => id));
    for (const [id, gone] of shown) if (!ids.has(id) && shown.delete(id)) gone.abort();
    for (const row of rows.filter(({ id }) => !shown.has(id))) {
      const gone = new AbortController();
      shown.set(row.id, gone);
      void screen.run('', () =>
        show(row, inboxes.find(({ project }) => project.name === row.project)?.project, gone.signal),
      );
    }
    const now = inboxes.flatMap(describeTrouble);
    for (const trouble of now.filter((each) => !troubles.includes(each)))
      void screen.run('', async () => printWarning(trouble));
    troubles = now;
  };

  if (!wantsJson(invocation)) printNote('Watching every project. Ctrl-C ends that, and answers nothing.');
  projects.onChange(update);
  if (projects.isComplete) update();
  const ended = deferred();
  // Watching a folder does not keep a process running.
  const keepAlive = setInterval(() => undefined, 2 ** 30);
  onAbort(stopped, ended.resolve);
  await ended.promise;
  clearInterval(keepAlive);
  await screen.drain();
}

import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { isUuid } from '../../../controller/client/sdk/channel.ts';
import type { HqClient } from '../../../controller/client/sdk/client.ts';
import { unsettledOutcome } from '../../../controller/client/sdk/outcome.ts';
import type { ISkillInvocation, Thread } from '../../../controller/client/sdk/thread.ts';
import { isInDoubt } from '../../../controller/contracts/doubt.ts';
import { ignore, settlesWithin } from '../../../shared/base/async.ts';
import { hasErrorCode, invalidRequest } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { printJson, printText } from '../../framework/output.ts';
import { readPrompt } from '../../framework/prompt-text.ts';
import { hasNotRun, mayHaveRun, withDoubt } from '../../framework/sent.ts';
import { MIN_START_MS, TimeUp, timeLeftMs } from '../../framework/time-limit.ts';
import { followIndexing } from '../../terminal/history-progress.ts';
import { EXIT_STATUSES } from '../../terminal/turn-report.ts';
import { TurnSession } from '../../terminal/turn-session.ts';
import { withClient } from '../common/client.ts';
import { readFileChoices, readOutputSchema, readRules, readStartupSettings } from '../common/settings.ts';
import { threadForRun } from './run-thread.ts';

/**
 * `inputId` names an input that an earlier command may have sent. Losing sight of that, or of this command's own, is
 * the outcome `uncertain`, and no failure.
 */
async function withTurnSession(
  invocation: Invocation,
  inputId: string | undefined,
  work: (hq: HqClient, session: TurnSession) => Promise<number>,
): Promise<number> {
  const session = new TurnSession(invocation);
  if (inputId) mayHaveRun(inputId);
  try {
    return await withClient(invocation, (hq) => work(hq, session));
  } catch (thrown) {
    const error = withDoubt(thrown);
    const id = session.actionId ?? inputId;
    if (id && isInDoubt(error) && error.actionId === id && invocation.has('json')) {
      const result = { ...unsettledOutcome('uncertain', id, session.threadId ?? ''), failure: error.toJSON() };
      printJson({ schemaVersion: 1, kind: invocation.name, result });
    }
    throw error;
  } finally {
    session.view.stop();
  }
}

/** Piped text is never a command, and a skill's arguments are part of one, so a skill takes only the command line. */
async function readContent(invocation: Invocation): Promise<string | ISkillInvocation> {
  const skill = invocation.text('skill');
  return skill === undefined
    ? readPrompt(invocation.positionals)
    : { skill, arguments: invocation.positionals.join(' ') };
}

/** Whether the ledger once recorded this input, and has since lost all of it but its ID. */
async function isLost(hq: HqClient, actionId: string): Promise<boolean> {
  try {
    return (await hq.request({ kind: 'action-receipt', actionId })).result.failure?.reason === 'ledger-lost';
  } catch (error) {
    if (!hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND')) throw error;
    hasNotRun(actionId);
    return false;
  }
}

/** Gives the exit status instead, when Ctrl-C came before the thread was ready. */
async function openThread(
  hq: HqClient,
  invocation: Invocation,
  session: TurnSession,
  inputId: string | undefined,
): Promise<Thread | number> {
  const workspace = invocation.text('workspace-root');
  const fileChoices = readFileChoices(invocation);
  let isAbandoned = false;
  session.onInterrupt = (): void => {
    isAbandoned = true;
  };
  const opening = threadForRun(hq, {
    inputId,
    thread: invocation.text('thread'),
    provider: invocation.text('provider')?.trim().toLowerCase(),
    workspaceRoot: workspace && existsSync(workspace) ? realpathSync(workspace) : workspace,
    settings: readStartupSettings(invocation),
    fileChoices,
  }).finally(followIndexing(hq, (status) => session.view.progress(status)));
  if (!(await settlesWithin(opening, timeLeftMs(MIN_START_MS))))
    throw new TimeUp('The time ran out before the thread was ready. Nothing was sent.');
  const thread = await opening;
  if (fileChoices.worktree && !invocation.has('json')) {
    const { name, worktree } = await thread.read();
    session.view.note(
      `Thread ${name} works on ${worktree?.branch}, without your uncommitted changes. Afterwards: jg-agent-hq diff ${name}`,
    );
  }
  if (!isAbandoned) return thread;
  if (!invocation.has('thread')) await thread.close().catch(ignore);
  session.view.note('Nothing was sent.');
  return EXIT_STATUSES.canceled;
}

export async function run(invocation: Invocation): Promise<number> {
  const id = invocation.text('id')?.trim().toLowerCase();
  if (id !== undefined && !isUuid(id)) throw invalidRequest('--id takes a UUID. Make one with "uuidgen".');
  const options = {
    id,
    model: invocation.text('model'),
    effort: invocation.text('effort'),
    outputSchema: readOutputSchema(invocation),
    files: invocation.texts('file').map((path) => resolve(path)),
    rules: readRules(invocation),
  };
  await readContent(invocation);
  return withTurnSession(invocation, id, async (hq: HqClient, session: TurnSession): Promise<number> => {
    if (id && (await isLost(hq, id))) return session.follow(hq, await hq.turns.get(id));
    const thread = await openThread(hq, invocation, session, id);
    if (typeof thread === 'number') return thread;
    const isDetached = invocation.has('detach');
    if (options.outputSchema) session.view.expectStructuredOutput();
    const abandon = async (error: unknown): Promise<never> => {
      // The thread that was made for this input would otherwise stay open, waiting for a first turn.
      if (!invocation.has('thread') && !isInDoubt(error)) await thread.close().catch(ignore);
      throw error;
    };
    // Read again, for input that came while the thread was opening.
    const content = await readContent(invocation).catch(abandon);
    const turn = session.own(thread.send(content, { ...options, ...(!isDetached && session.waitOptions()) }));
    await turn.accepted.catch(abandon);
    if (!isDetached) return session.follow(hq, turn);
    session.view.stop();
    if (invocation.has('json'))
      printJson({
        schemaVersion: 1,
        kind: 'run',
        result: { ...unsettledOutcome('timeout', turn.id, thread.id), status: 'detached' },
      });
    else printText(`${turn.id}\n`);
    return 0;
  });
}

/** Ctrl-C here only leaves: the turn is not this command's to stop. */
export function wait(invocation: Invocation): Promise<number> {
  return withTurnSession(invocation, invocation.argument(0), async (hq, session) =>
    session.follow(hq, await hq.turns.get(invocation.argument(0), session.waitOptions())),
  );
}

export function compact(invocation: Invocation): Promise<number> {
  return withTurnSession(invocation, undefined, async (hq, session) => {
    const thread = await hq.threads.get(invocation.argument(0));
    return session.follow(hq, session.own(thread.compact(session.waitOptions())));
  });
}

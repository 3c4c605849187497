// `run` and `handoff`: each finds or creates a thread, sends it the prompt, and follows the turn.

import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { isatty } from 'node:tty';
import {
  HANDOFF_PROMPT,
  type HqClient,
  type ISkillInvocation,
  type IWorktreeProgress,
  isUuid,
  type Thread,
  unsettledOutcome,
} from '../../../controller/client/index.ts';
import {
  findReceipt,
  type IRunTarget,
  type IRunThread,
  isReceiptLost,
  threadForRun,
} from '../../../controller/client/run-thread.ts';
import { isInDoubt } from '../../../controller/contracts/doubt.ts';
import type { IManagedThread } from '../../../controller/contracts/threads/threads.ts';
import { setupWarning } from '../../../controller/contracts/worktrees/files-changes.ts';
import { ignore, settlesWithin } from '../../../shared/base/async.ts';
import { conflict, invalidRequest, nullIfNotFound } from '../../../shared/base/errors.ts';
import {
  EXIT,
  hasNotRun,
  type IInvocation,
  MIN_START_MS,
  printEnvelope,
  printText,
  printWarning,
  readPrompt,
  TimeUp,
  timeLeftMs,
  UsageError,
} from '../../framework/index.ts';
import { followIndexing, type TurnSession } from '../../terminal/index.ts';
import {
  describeProgress,
  findThread,
  findThreadById,
  readAgentSettings,
  readFileChoices,
  readOutputSchema,
  readRules,
  readSetup,
  withTurnSession,
} from '../common/index.ts';
import type { IJobRunValues, IRunInvocation, IRunValues } from './flags.ts';
import { findLatestThread } from './latest-thread.ts';

/** `--thread` creates a thread that it does not find, so only a long prefix is taken for an ID. A shorter one may be a new name. */
const MIN_THREAD_PREFIX = 8;

/**
 * The prompt, or the skill to run. A skill ignores standard input, since its arguments become part of a slash command,
 * and piped text must never act as one.
 */
async function readContent(invocation: IRunInvocation): Promise<string | ISkillInvocation> {
  const { skill, prompt, isHandoff } = invocation.values;
  return skill === undefined
    ? readPrompt(isHandoff && prompt.length === 0 ? [HANDOFF_PROMPT] : prompt)
    : { skill, arguments: prompt.join(' ') };
}

async function isLost(hq: HqClient, actionId: string): Promise<boolean> {
  const receipt = await findReceipt(hq, actionId);
  if (!receipt) hasNotRun(actionId);
  return isReceiptLost(receipt);
}

/** The thread whose ID, or whose session's, starts with the value of `--thread`. Null if there is none. */
async function findByPrefix(hq: HqClient, given: string): Promise<Thread | null> {
  const match = await findThreadById(hq, given);
  if (match && given.trim().length < MIN_THREAD_PREFIX)
    throw conflict(
      `"${given}" is the start of an ID of thread ${match.name}. Give --thread ${match.name} to continue it, or another name for a new thread.`,
    );
  return match;
}

/** Says where the thread works, and what went wrong with a new worktree. */
function announce(
  { values, isJson }: IRunInvocation,
  { view }: TurnSession,
  thread: IManagedThread,
  isNew: boolean,
): void {
  const { name, provider, worktree } = thread;
  for (const warning of isNew && worktree ? [worktree.warning, setupWarning(name, worktree)] : [])
    if (warning) printWarning(warning);
  if (isJson) return;
  if (values.isHandoff) {
    view.note(`Thread ${name} is now on ${provider}.`);
    return;
  }
  // A mistyped `--thread` name creates a thread, and the person might take it for the old one.
  if (isNew && values.thread !== undefined && isatty(2)) view.note(`Started thread ${name} on ${provider}.`);
  const changes = `${worktree?.hasCarriedChanges ? 'with' : 'without'} your uncommitted changes`;
  if (worktree && !worktree.isRemoved)
    view.note(`Thread ${name} works on ${worktree.branch}, ${changes}. Afterwards: jg-agent-hq diff ${name}`);
}

/** Finds or creates the run's thread. If Ctrl-C comes before the thread is ready, it gives the exit status instead. */
async function openThread(
  hq: HqClient,
  invocation: IRunInvocation,
  session: TurnSession,
  asked: Pick<IRunTarget, 'inputId' | 'setup' | 'rules'>,
): Promise<IRunThread | number> {
  const { values } = invocation;
  const workspace = invocation.roots.workspaceRoot;
  const fileChoices = readFileChoices(values);
  const isWatched = isatty(2) && !invocation.isJson;
  const abandoning = new AbortController();
  session.onInterrupt = () => abandoning.abort();
  const provider = values.provider?.trim().toLowerCase();
  const onProgress = isWatched
    ? (progress: IWorktreeProgress): void => session.view.progress(describeProgress(progress))
    : undefined;
  const opening = threadForRun(hq, {
    ...asked,
    thread: values.thread,
    provider,
    isHandoff: values.isHandoff ?? false,
    profile: values.profile,
    workspaceRoot: workspace && existsSync(workspace) ? realpathSync(workspace) : workspace,
    settings: readAgentSettings(values) ?? {},
    choices: { ...fileChoices, account: values.account, onProgress, signal: abandoning.signal },
    findOtherwise: (given) => (values.isHandoff ? findThread(hq, given) : findByPrefix(hq, given)),
    findUnnamed: values.continue ? () => findLatestThread(hq, invocation.location(), provider) : undefined,
  }).finally(followIndexing(hq, (status) => session.view.progress(status)));
  if (!(await settlesWithin(opening, timeLeftMs(MIN_START_MS))))
    throw new TimeUp('The time ran out before the thread was ready. Nothing was sent.');
  const opened = await opening;
  const { thread, isNew } = opened;
  if (opened.warning) printWarning(opened.warning);
  if (isNew || fileChoices.worktree) announce(invocation, session, await thread.read(), isNew);
  if (values.continue && isWatched) session.view.note(`Continuing thread ${thread.name}.`);
  if (!abandoning.signal.aborted) return opened;
  if (isNew) await thread.close().catch(ignore);
  session.view.note('Nothing was sent.');
  return EXIT.interrupted;
}

function readId({ id: given, thread, continue: isContinued }: IRunValues): string | undefined {
  if (isContinued && thread !== undefined) throw new UsageError('Give --continue or --thread, not both');
  const id = given?.trim().toLowerCase();
  if (id !== undefined && !isUuid(id)) throw invalidRequest('--id takes a UUID. Make one with "uuidgen".');
  return id;
}

export async function runOrStartJob(invocation: IInvocation<IJobRunValues>): Promise<number> {
  const { values } = invocation;
  const { check, fallback, on, waitForQuota, maxCost, maxTokens, timeLimit, retries, thread } = values;
  if (retries !== undefined && check.length === 0) throw new UsageError('--retries goes with --check');
  const isJob =
    check.length + fallback.length + on.length > 0 || waitForQuota || (maxCost ?? maxTokens ?? timeLimit) !== undefined;
  if (!isJob) return run(invocation);
  const findNamed = async (hq: HqClient): Promise<string | undefined> => {
    if (values.continue)
      return (await findLatestThread(hq, invocation.location(), values.provider?.trim().toLowerCase())).id;
    const isName = thread === undefined || (await hq.threads.get(thread).catch(nullIfNotFound));
    return isName ? thread : ((await findByPrefix(hq, thread))?.id ?? thread);
  };
  const { startJob } = await import('../job/start.ts');
  return startJob(invocation, {
    id: readId(values),
    readContent: () => readContent(invocation),
    findThread: findNamed,
  });
}

async function run(invocation: IRunInvocation): Promise<number> {
  const { values } = invocation;
  const id = readId(values);
  const options = {
    id,
    outputSchema: readOutputSchema(values.outputSchema),
    files: values.file.map((path) => resolve(path)),
  };
  const asked = { inputId: id, setup: readSetup(values) ?? {}, rules: readRules(values) };
  await readContent(invocation);
  return withTurnSession(invocation, id, async (hq: HqClient, session: TurnSession): Promise<number> => {
    if (id && (await isLost(hq, id))) return session.follow(hq, await hq.turns.get(id));
    const opened = await openThread(hq, invocation, session, asked);
    if (typeof opened === 'number') return opened;
    const { thread, isNew, input } = opened;
    const isDetached = values.detach;
    if (options.outputSchema) session.view.expectStructuredOutput();
    const abandon = async (error: unknown): Promise<never> => {
      // Close a thread that was created for this input, or it would stay open with no turn to run.
      if (isNew && !isInDoubt(error)) await thread.close().catch(ignore);
      throw error;
    };
    // The prompt is read again, to include piped input that arrived while the thread was opening.
    const content = await readContent(invocation).catch(abandon);
    const turn = session.own(thread.send(content, { ...options, ...input, ...(!isDetached && session.waitOptions()) }));
    await turn.accepted.catch(abandon);
    if (!isDetached) return session.follow(hq, turn);
    session.view.stop();
    if (invocation.isJson)
      printEnvelope('run', { ...unsettledOutcome('timeout', turn.id, thread.id), status: 'detached' });
    else printText(`${turn.id}\n`);
    return 0;
  });
}

export function handOff(invocation: IInvocation<IRunValues & { to: string }>): Promise<number> {
  const { values } = invocation;
  return run({ ...invocation, values: { ...values, provider: values.to, isHandoff: true } });
}

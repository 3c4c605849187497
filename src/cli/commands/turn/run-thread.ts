// Decides which thread a `run` is for, and checks that an existing thread fits the flags.

import {
  defaultProvider,
  type HqClient,
  type ILocation,
  isUuid,
  type Thread,
} from '../../../controller/client/index.ts';
import type { IActionReceipt } from '../../../controller/contracts/threads/receipts.ts';
import type { ISessionSettings, ISettingName } from '../../../controller/contracts/threads/settings.ts';
import { conflict } from '../../../shared/base/errors.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import { printWarning } from '../../framework/index.ts';
import { findThread, findThreadById, type IFileChoices, type IFlagSetup, nullIfNotFound } from '../common/index.ts';
import { findLatestThread } from './latest-thread.ts';

/** `--thread` creates a thread that it does not find, so only a long prefix is taken for an ID. A shorter one may be a new name. */
const MIN_THREAD_PREFIX = 8;

export interface IRunTarget {
  /** The value of `--id`. */
  inputId: string | undefined;
  thread: string | undefined;
  /** With `--continue`: the project whose latest thread is meant. */
  continueIn: ILocation | undefined;
  provider: string | undefined;
  /** The real path of `--workspace-root`, if that was given. */
  workspaceRoot: string | undefined;
  /** The settings that only creating or resuming a thread can set. */
  settings: ISessionSettings | undefined;
  fileChoices?: IFileChoices;
  /** The variables, MCP servers and metadata to give the thread, whether it is new or not. */
  setup?: IFlagSetup | undefined;
  /** Called if no thread was found, and one was created. */
  onCreated?(thread: Thread): void;
}

function findReceipt(hq: HqClient, actionId: string): Promise<IActionReceipt | null> {
  return hq.request({ kind: 'action-receipt', actionId }).then(({ result }) => result, nullIfNotFound);
}

/**
 * Derives the action ID that creates a run's thread from the run's `--id`, so that a repeated run finds the same
 * thread. If the creation under one derived ID failed, the next ID is used.
 */
async function creationId(hq: HqClient, inputId: string): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const id = derivedUuid(inputId, `thread-create/${attempt}`);
    if ((await findReceipt(hq, id))?.delivery !== 'failed') return id;
  }
}

async function checkSameSettings(thread: Thread, wanted: ISessionSettings): Promise<void> {
  const { settings, name } = await thread.read();
  const spell = (value: unknown): string => String(value).trim().toLowerCase();
  const differing = Object.entries(wanted).find(
    ([key, value]) => spell(settings[key as ISettingName]) !== spell(value),
  );
  if (differing)
    throw conflict(
      `Thread ${name} has another ${differing[0]} now. Run "thread-close ${name}", then "thread-resume ${name}" with the new one.`,
    );
}

/**
 * Throws if the flags ask for another worktree or checkpoint choice than the thread has. With `isRepeat`, `--base` is
 * not checked, since the branch that it names may have moved since the first run.
 */
async function checkSameFiles(
  hq: HqClient,
  thread: Thread,
  { worktree: wanted, checkpoints }: IFileChoices,
  isRepeat: boolean,
): Promise<void> {
  if (wanted === undefined && checkpoints === undefined) return;
  const { name, provider, workspaceRoot, worktree, hasCheckpoints } = await thread.read();
  const { base, branch } = typeof wanted === 'object' ? wanted : {};
  const isSameWorktree = !wanted || (worktree && (branch?.trim() ?? worktree.branch) === worktree.branch);
  if (!isSameWorktree || (checkpoints ?? hasCheckpoints) !== hasCheckpoints)
    throw conflict(`Thread ${name} was created with another choice of worktree or checkpoints. Use a new thread.`);
  // Only the controller can resolve `--base` to a commit, so ask it to reuse the thread. It refuses unless the thread's
  // worktree started at that commit.
  if (base !== undefined && !isRepeat && !worktree?.isRemoved)
    await hq.threads.create({ provider, workspaceRoot, name, ifExists: 'reuse', worktree: { base } });
}

/**
 * The thread that `--thread` names, or null if it is to be created. A thread whose worktree was removed gives up its
 * name.
 */
async function findNamed(hq: HqClient, idOrName: string): Promise<Thread | null> {
  if (isUuid(idOrName)) return findThread(hq, idOrName);
  const named = await hq.threads.get(idOrName).catch(nullIfNotFound);
  if (named) return (await named.read()).worktree?.isRemoved ? null : named;
  const match = await findThreadById(hq, idOrName);
  if (match && idOrName.trim().length < MIN_THREAD_PREFIX)
    throw conflict(
      `"${idOrName}" is the start of an ID of thread ${match.name}. Give --thread ${match.name} to continue it, or another name for a new thread.`,
    );
  return match;
}

async function findExisting(
  hq: HqClient,
  { inputId, thread, continueIn, provider }: IRunTarget,
): Promise<{ found: Thread | null; isRepeat: boolean }> {
  const named = thread === undefined ? null : await findNamed(hq, thread);
  const earlier = inputId === undefined ? null : await findReceipt(hq, inputId);
  if (!earlier?.threadId)
    return { found: continueIn ? await findLatestThread(hq, continueIn, provider) : named, isRepeat: false };
  if (thread === undefined) return { found: await hq.threads.get(earlier.threadId), isRepeat: true };
  // The thread is looked up again, since a concurrent run with this ID may have created it just now.
  const current = named ?? (await hq.threads.get(thread).catch(nullIfNotFound));
  if (current?.id !== earlier.threadId)
    throw conflict(`Action ID ${inputId} was already used for another thread. Use a new ID.`);
  return { found: current, isRepeat: true };
}

/** The thread that a `run` is for: the one that its ID was sent to before, the one that it names, or a new one. */
export async function threadForRun(hq: HqClient, target: IRunTarget): Promise<Thread> {
  const { inputId, thread: name, provider, workspaceRoot, settings, fileChoices = {}, setup } = target;
  const { found, isRepeat } = await findExisting(hq, target);
  if (!found) {
    const id = inputId && (await creationId(hq, inputId));
    const naming = name === undefined ? { closeWhenIdle: true } : ({ name, ifExists: 'reuse' } as const);
    const created = await hq.threads
      .create({ id, provider: provider ?? (await defaultProvider(hq)), settings, ...fileChoices, ...setup, ...naming })
      .catch((error: unknown): never => {
        throw id && String(error).includes(id)
          ? conflict(`Action ID ${inputId} was already used for another thread. Use a new ID.`)
          : error;
      });
    const warning = fileChoices.worktree && (await created.read()).worktree?.warning;
    if (warning) printWarning(warning);
    target.onCreated?.(created);
    return created;
  }
  if (settings) await checkSameSettings(found, settings);
  await checkSameFiles(hq, found, fileChoices, isRepeat);
  if (
    (provider ?? found.provider) !== found.provider ||
    (workspaceRoot ?? found.workspaceRoot) !== found.workspaceRoot
  ) {
    throw conflict(
      `This run belongs to thread ${found.name}, which is on ${found.provider} in ${found.workspaceRoot}. Use those, or another thread and ID.`,
    );
  }
  if (setup && !isRepeat) await found.update(setup);
  return found;
}

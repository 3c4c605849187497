// Decides which thread a run is for, and checks that an existing thread fits what the run asks for. The command `run`
// and the gateway's `POST /api/run` both use it.

import { conflict, nullIfNotFound } from '../../shared/base/errors.ts';
import { derivedUuid } from '../../shared/node/hash.ts';
import type { IActionReceipt } from '../contracts/threads/receipts.ts';
import type { ISessionSettings, ISettingName } from '../contracts/threads/settings.ts';
import type { ISetupChange } from '../contracts/threads/setup.ts';
import { defaultProvider } from './default-provider.ts';
import { type HqClient, type ICreateThreadOptions, isUuid, type Thread } from './sdk/index.ts';

/** The fields of `thread-create` that a run passes on as they are. */
export type IThreadChoices = Omit<
  ICreateThreadOptions,
  'id' | 'plan' | 'name' | 'ifExists' | 'provider' | 'workspaceRoot' | 'settings' | 'rules' | keyof ISetupChange
>;

export interface IRunTarget {
  /** The action ID that the caller chose for the input. */
  inputId: string | undefined;
  /** A thread's name or ID. */
  thread: string | undefined;
  provider: string | undefined;
  /** The real path of the workspace, if the caller named one. */
  workspaceRoot: string | undefined;
  /** The settings that only creating or resuming a thread can set. */
  settings: ISessionSettings | undefined;
  choices: IThreadChoices;
  /** The variables, MCP servers and metadata for a new thread to open with. The run's input must carry them too. */
  setup: Omit<ISetupChange, 'tools'> | undefined;
  /** Looks `thread` up in other ways, when no thread has it as its name or ID. */
  findOtherwise?(thread: string): Promise<Thread | null>;
  /** Finds the thread to continue, for a run that names none. Without it, such a run gets a new thread. */
  findUnnamed?: (() => Promise<Thread>) | undefined;
  /** Called if no thread was found, and one was created. */
  onCreated?(thread: Thread): Promise<void>;
}

export function findReceipt(hq: HqClient, actionId: string): Promise<IActionReceipt | null> {
  return hq.request({ kind: 'action-receipt', actionId }).then(({ result }) => result, nullIfNotFound);
}

/** Whether the ledger once recorded this input, and has since lost everything about it but its ID. */
export function isReceiptLost(receipt: IActionReceipt | null): boolean {
  return receipt?.failure?.reason === 'ledger-lost';
}

/**
 * Derives the action ID that creates a run's thread from the ID of its input, so that a repeated run finds the same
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
 * Throws if the run asks for another worktree, or any other choice, than the thread has. With `isRepeat`, the worktree's
 * `base` is not checked, since the branch that it names may have moved since the first run.
 */
async function checkSameChoices(
  hq: HqClient,
  thread: Thread,
  choices: IThreadChoices,
  isRepeat: boolean,
): Promise<void> {
  if (Object.values(choices).every((value) => value === undefined)) return;
  const { worktree: wanted, checkpoints, ...others } = choices;
  const { name, provider, workspaceRoot, worktree, hasCheckpoints } = await thread.read();
  const { base, branch } = typeof wanted === 'object' ? wanted : {};
  const isSameWorktree = !wanted || (worktree && (branch?.trim() ?? worktree.branch) === worktree.branch);
  if (!isSameWorktree || (checkpoints ?? hasCheckpoints) !== hasCheckpoints)
    throw conflict(`Thread ${name} was created with another choice of worktree or checkpoints. Use a new thread.`);
  // Only the controller can resolve `base` to a commit and compare the other choices, so ask it to reuse the thread. It
  // refuses one that differs.
  const unchecked = { ...others, worktree: base === undefined ? undefined : { base } };
  if (Object.values(unchecked).some((value) => value !== undefined) && !isRepeat && !worktree?.isRemoved)
    await hq.threads.create({ ...unchecked, provider, workspaceRoot, name, ifExists: 'reuse' });
}

/** The thread that a run names, or null if it is to be created. A thread whose worktree was removed gives up its name. */
async function findNamed(hq: HqClient, idOrName: string, { findOtherwise }: IRunTarget): Promise<Thread | null> {
  const named = await hq.threads.get(idOrName).catch(nullIfNotFound);
  if (named) return !isUuid(idOrName) && (await named.read()).worktree?.isRemoved ? null : named;
  // An ID is never the name of a new thread, so the last lookup throws the controller's "not found".
  return (await findOtherwise?.(idOrName)) ?? (isUuid(idOrName) ? hq.threads.get(idOrName) : null);
}

async function findExisting(hq: HqClient, target: IRunTarget): Promise<{ found: Thread | null; isRepeat: boolean }> {
  const { inputId, thread, findUnnamed } = target;
  const named = thread === undefined ? null : await findNamed(hq, thread, target);
  const earlier = inputId === undefined ? null : await findReceipt(hq, inputId);
  if (!earlier?.threadId) return { found: findUnnamed ? await findUnnamed() : named, isRepeat: false };
  if (thread === undefined) return { found: await hq.threads.get(earlier.threadId), isRepeat: true };
  // The thread is looked up again, since a concurrent run with this ID may have created it just now.
  const current = named ?? (await hq.threads.get(thread).catch(nullIfNotFound));
  if (current?.id !== earlier.threadId)
    throw conflict(`Action ID ${inputId} was already used for another thread. Use a new ID.`);
  return { found: current, isRepeat: true };
}

/** The thread that a run is for: the one that its ID was sent to before, the one that it names, or a new one. */
export async function threadForRun(hq: HqClient, target: IRunTarget): Promise<Thread> {
  const { inputId, thread: name, provider, workspaceRoot, settings, choices, setup } = target;
  const { found, isRepeat } = await findExisting(hq, target);
  if (!found) {
    const id = inputId && (await creationId(hq, inputId));
    const naming = name === undefined ? { closeWhenIdle: true } : ({ name, ifExists: 'reuse' } as const);
    const created = await hq.threads
      .create({ id, provider: provider ?? (await defaultProvider(hq)), settings, ...naming, ...choices, ...setup })
      .catch((error: unknown): never => {
        throw id && String(error).includes(id)
          ? conflict(`Action ID ${inputId} was already used for another thread. Use a new ID.`)
          : error;
      });
    await target.onCreated?.(created);
    return created;
  }
  if (settings) await checkSameSettings(found, settings);
  await checkSameChoices(hq, found, choices, isRepeat);
  if (
    (provider ?? found.provider) !== found.provider ||
    (workspaceRoot ?? found.workspaceRoot) !== found.workspaceRoot
  ) {
    throw conflict(
      `This run belongs to thread ${found.name}, which is on ${found.provider} in ${found.workspaceRoot}. Use those, or another thread and ID.`,
    );
  }
  return found;
}

import { isUuid } from '../../../controller/client/sdk/channel.ts';
import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { Provider } from '../../../controller/client/sdk/provider.ts';
import type { Thread } from '../../../controller/client/sdk/thread.ts';
import type { IActionReceipt } from '../../../controller/contracts/threads/receipts.ts';
import type { ISessionSettings, ISettingName } from '../../../controller/contracts/threads/settings.ts';
import { conflict, HqError, hasErrorCode } from '../../../shared/base/errors.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import { printWarning } from '../../framework/output.ts';
import type { IFileChoices } from '../common/settings.ts';

export interface IRunTarget {
  /** The `--id`. */
  inputId: string | undefined;
  thread: string | undefined;
  provider: string | undefined;
  /** Canonical, and only when it was asked for. */
  workspaceRoot: string | undefined;
  /** Those that only creating or resuming a thread can set. */
  settings: ISessionSettings | undefined;
  fileChoices?: IFileChoices;
}

function orNull(error: unknown): null {
  if (hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND')) return null;
  throw error;
}

function findReceipt(hq: HqClient, actionId: string): Promise<IActionReceipt | null> {
  return hq.request({ kind: 'action-receipt', actionId }).then(({ result }) => result, orNull);
}

/** A creation that failed made nothing, so once its cause is mended the same `--id` moves on to the next derived ID. */
async function creationId(hq: HqClient, inputId: string): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const id = derivedUuid(inputId, `thread-create/${attempt}`);
    if ((await findReceipt(hq, id))?.delivery !== 'failed') return id;
  }
}

/** The first provider that is installed and not signed out or, with none, the first that is installed. */
export async function defaultProvider(hq: HqClient): Promise<string> {
  const providers = (await hq.request({ kind: 'status' })).result.providers.map(({ provider }) =>
    hq.provider(provider),
  );
  const isSignedIn = async (provider: Provider): Promise<boolean> => {
    const { state, isAuthenticationRequired } = await provider.account();
    return state !== 'unauthenticated' || !isAuthenticationRequired;
  };
  const installed: Provider[] = [];
  const reasons: (string | undefined)[] = [];
  // One at a time, since asking a provider can start its CLI. The only one that is installed is not asked for its account.
  for (const provider of providers) {
    const support = (await provider.capabilities()).operations['thread-create'];
    reasons.push(support?.reason?.message);
    if (support?.state !== 'supported' || installed.push(provider) === 1) continue;
    for (const each of installed.length === 2 ? installed : [provider]) if (await isSignedIn(each)) return each.id;
  }
  if (installed[0]) return installed[0].id;
  throw new HqError('JG_AGENT_HQ_PROVIDER_MISSING', `No agent CLI was found. ${reasons.join(' ')}`);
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

/** `isRepeat`: the run's ID was sent to this thread before, when its base may have named another commit. */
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
  // Only the controller can tell which commit the base is. Reusing the thread is refused unless it began there.
  if (base !== undefined && !isRepeat && !worktree?.isRemoved)
    await hq.threads.create({ provider, workspaceRoot, name, ifExists: 'reuse', worktree: { base } });
}

/** A thread that ended with its worktree gives its name to a new one. */
async function findNamed(hq: HqClient, idOrName: string): Promise<Thread | null> {
  if (isUuid(idOrName)) return hq.threads.get(idOrName);
  const thread = await hq.threads.get(idOrName).catch(orNull);
  return thread && (await thread.read()).worktree?.isRemoved ? null : thread;
}

async function findThread(
  hq: HqClient,
  { inputId, thread }: IRunTarget,
): Promise<{ found: Thread | null; isRepeat: boolean }> {
  const named = thread === undefined ? null : await findNamed(hq, thread);
  const earlier = inputId === undefined ? null : await findReceipt(hq, inputId);
  if (!earlier?.threadId) return { found: named, isRepeat: false };
  if (thread === undefined) return { found: await hq.threads.get(earlier.threadId), isRepeat: true };
  // The thread is looked up again, since a concurrent run with this ID may have created it just now.
  const current = named ?? (await hq.threads.get(thread).catch(orNull));
  if (current?.id !== earlier.threadId)
    throw conflict(`Action ID ${inputId} was already used for another thread. Use a new ID.`);
  return { found: current, isRepeat: true };
}

/** The thread that a `run` is for: the one that its ID was sent to before, the one that it names, or a new one. */
export async function threadForRun(hq: HqClient, target: IRunTarget): Promise<Thread> {
  const { inputId, thread: name, provider, workspaceRoot, settings, fileChoices = {} } = target;
  const { found, isRepeat } = await findThread(hq, target);
  if (!found) {
    const id = inputId && (await creationId(hq, inputId));
    const naming = name === undefined ? { closeWhenIdle: true } : ({ name, ifExists: 'reuse' } as const);
    const created = await hq.threads
      .create({ id, provider: provider ?? (await defaultProvider(hq)), settings, ...fileChoices, ...naming })
      .catch((error: unknown): never => {
        throw id && String(error).includes(id)
          ? conflict(`Action ID ${inputId} was already used for another thread. Use a new ID.`)
          : error;
      });
    const warning = fileChoices.worktree && (await created.read()).worktree?.warning;
    if (warning) printWarning(warning);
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
  return found;
}

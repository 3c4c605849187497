// Decides which thread a run is for, and checks that an existing thread fits what the run asks for. The command `run`
// and the gateway's `POST /api/run` both use it.

import { conflict, HqError, nullIfNotFound } from '../../shared/base/errors.ts';
import { derivedUuid } from '../../shared/node/hash.ts';
import { isInDoubt } from '../contracts/doubt.ts';
import type { IActionReceipt } from '../contracts/threads/receipts.ts';
import type { IRules, ISessionSettings, ISettingName } from '../contracts/threads/settings.ts';
import { defaultProvider } from './default-provider.ts';
import { definedIn, type IRunChoices, type IThreadChoices, providerIn, withLayers } from './run-choices.ts';
import { type HqClient, type ISendOptions, isUuid, type Thread } from './sdk/index.ts';

export interface IRunTarget extends IRunChoices {
  /** The action ID that the caller chose for the input. */
  inputId: string | undefined;
  /** A thread's name or ID. */
  thread: string | undefined;
  provider: string | undefined;
  /** Has a new thread on `provider` take over the work of `thread`. */
  isHandoff?: boolean;
  /** The real path of the workspace, if the caller named one. */
  workspaceRoot: string | undefined;
  profile: string | undefined;
  rules: IRules | undefined;
  /** Looks `thread` up in other ways, when no thread has it as its name or ID. */
  findOtherwise?(thread: string): Promise<Thread | null>;
  /** Finds the thread to continue, for a run that names none. Without it, such a run gets a new thread. */
  findUnnamed?: (() => Promise<Thread>) | undefined;
}

export interface IRunThread {
  thread: Thread;
  /** Whether the run created the thread. */
  isNew: boolean;
  /** The options for the run's input, with what the configuration adds. */
  input: Pick<ISendOptions, 'model' | 'effort' | 'rules' | 'env' | 'mcpServers' | 'metadata'>;
  /** Says what was left out of the configuration for lack of trust. */
  warning: string | null;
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

/** The thread that an earlier attempt made for this input, if it can still be opened. One whose set-up failed can. */
export async function findCreatedFor(hq: HqClient, inputId: string): Promise<Thread | null> {
  for (let attempt = 1; ; attempt++) {
    const threadId = (await findReceipt(hq, derivedUuid(inputId, `thread-create/${attempt}`)))?.threadId;
    if (!threadId) return null;
    const thread = await hq.threads.get(threadId);
    if ((await thread.read()).state !== 'failed') return thread;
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
  { onProgress: _onProgress, signal: _signal, ...choices }: IThreadChoices,
  isRepeat: boolean,
): Promise<void> {
  if (Object.values(choices).every((value) => value === undefined)) return;
  const { worktree: wanted, checkpoints, account, ...others } = choices;
  const { name, provider, workspaceRoot, worktree, hasCheckpoints, account: own = 'default' } = await thread.read();
  if ((account?.trim().toLowerCase() ?? own) !== own)
    throw conflict(
      `Thread ${name} runs under the account ${own}. To move its work, run: jg-agent-hq handoff ${name} --to ${provider} --account ${account}`,
    );
  const { base, branch } = typeof wanted === 'object' ? wanted : {};
  const isSameWorktree = wanted
    ? worktree && (branch?.trim() ?? worktree.branch) === worktree.branch
    : wanted === undefined || !worktree;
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
  const record = await named?.read();
  if (record) return !isUuid(idOrName) && record.worktree?.isRemoved && !record.handedOffToThreadId ? null : named;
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

function startupSettingsOf({
  settings: { model: _model, effort: _effort, ...startup },
}: IRunChoices): ISessionSettings | undefined {
  return definedIn(startup);
}

/** The thread that a repeated handoff has made already, if its input was not recorded. */
async function findSuccessor(hq: HqClient, id: string | undefined): Promise<Thread | null> {
  const threadId = id && (await findReceipt(hq, id))?.threadId;
  return threadId ? hq.threads.get(threadId) : null;
}

/** Creates the run's thread or, given `source`, one that takes over that thread's work. */
async function createThread(
  hq: HqClient,
  target: IRunTarget,
  provider: string,
  chosen: IRunChoices,
  source: Thread | null,
): Promise<Thread> {
  const { inputId, thread: name } = target;
  const id = inputId && (await creationId(hq, inputId));
  // The run's own model and effort go with its input.
  const { model, effort } = target.settings;
  const settings = definedIn({
    ...chosen.settings,
    ...(model && { model: undefined }),
    ...(effort && { effort: undefined }),
  });
  const { account, isMetered } = chosen.choices;
  const common = { id, provider, account, isMetered, settings, ...chosen.setup };
  const naming = name === undefined ? { closeWhenIdle: true } : ({ name, ifExists: 'reuse' } as const);
  const creating = source
    ? findSuccessor(hq, id).then((successor) => successor ?? source.handOff(common))
    : hq.threads.create({ ...common, ...naming, ...chosen.choices });
  return creating.catch((error: unknown): never => {
    throw id && String(error).includes(id)
      ? conflict(`Action ID ${inputId} was already used for another thread. Use a new ID.`)
      : error;
  });
}

/** Adds to an error that names a setting which the run did not give that it came from a configuration file. */
function withSource(error: unknown, target: IRunTarget, chosen: Record<string, unknown>): unknown {
  if (!(error instanceof HqError) || isInDoubt(error)) return error;
  const given: Record<string, unknown> = { ...target.settings, provider: target.provider };
  const name = Object.keys(chosen).find((each) => given[each] === undefined && error.message.includes(each));
  if (!name || !/INVALID|REJECTED|CAPABILITY/.test(error.code)) return error;
  const message = `${error.message} The configuration gives that ${name}, and "jg-agent-hq config show" says where.`;
  return HqError.fromBody({ ...error.toJSON(), message });
}

/** The thread that a run is for: the one that its ID was sent to before, the one that it names, or a new one. */
export async function threadForRun(hq: HqClient, target: IRunTarget): Promise<IRunThread> {
  const { workspaceRoot, profile, rules: own } = target;
  const { found, isRepeat } = await findExisting(hq, target);
  if (target.isHandoff && !found)
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no thread ${target.thread} to hand off.`);
  const { warning, ...config } = await hq.config.runDefaults({ workspaceRoot: found?.workspaceRoot, profile });
  const provider =
    target.provider?.trim().toLowerCase() ??
    providerIn(config.profile) ??
    found?.provider ??
    providerIn(config.defaults) ??
    (await defaultProvider(hq));
  const asked = withLayers(target, config.profile, provider);
  const [allow, deny] = [
    [...(own?.allow ?? []), ...config.rules.allow],
    [...(own?.deny ?? []), ...config.rules.deny],
  ];
  const unmatched = own?.unmatched ?? config.rules.unmatched;
  const isConfigured = config.rules.allow.length + config.rules.deny.length > 0 || config.rules.unmatched;
  const rules = isConfigured ? { allow, deny, unmatched } : own;
  const input = { model: asked.settings.model, effort: asked.settings.effort, rules, ...asked.setup };
  if (!found || (target.isHandoff && !isRepeat)) {
    const chosen = withLayers(target, [...config.profile, ...config.defaults], provider);
    return {
      thread: await createThread(hq, { ...target, settings: asked.settings }, provider, chosen, found).catch(
        (error: unknown) =>
          Promise.reject(
            withSource(error, target, {
              ...chosen.settings,
              ...(providerIn([...config.profile, ...config.defaults]) === provider && { provider }),
            }),
          ),
      ),
      isNew: true,
      input,
      warning,
    };
  }
  if (provider !== found.provider || (workspaceRoot ?? found.workspaceRoot) !== found.workspaceRoot) {
    throw conflict(
      `This run belongs to thread ${found.name}, which is on ${found.provider} in ${found.workspaceRoot}. Use those, or another thread and ID.`,
    );
  }
  const settings = startupSettingsOf(asked);
  if (settings) await checkSameSettings(found, settings);
  // A profile's choice of worktree or checkpoints is for the thread that it creates.
  await checkSameChoices(hq, found, { ...target.choices, account: asked.choices.account }, isRepeat);
  return { thread: found, isNew: false, input, warning };
}

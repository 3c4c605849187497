import { createHash } from 'node:crypto';
import { type HqClient, isUuid } from '../client/sdk/client.ts';
import type { Thread } from '../client/sdk/thread.ts';
import { conflict, HqError, hasErrorCode } from '../contracts/errors.ts';
import type { IActionReceipt } from '../contracts/receipts.ts';

export interface IRunTarget {
  /** The `--id`. */
  inputId: string | undefined;
  thread: string | undefined;
  provider: string | undefined;
  /** Canonical, and only when it was asked for. */
  workspaceRoot: string | undefined;
}

function orNull(error: unknown): null {
  if (hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND')) return null;
  throw error;
}

function findReceipt(hq: HqClient, actionId: string): Promise<IActionReceipt | null> {
  return hq.request({ kind: 'action-receipt', actionId }).then(({ result }) => result, orNull);
}

/** A version 8 UUID. Stored ledgers hold these, so the recipe must not change. */
function deriveId(inputId: string, purpose: string): string {
  const hex = createHash('sha256').update(`${inputId}/${purpose}`).digest('hex');
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/** A creation that failed made nothing, so once its cause is mended the same `--id` moves on to the next derived ID. */
async function creationId(hq: HqClient, inputId: string): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const id = deriveId(inputId, `thread-create/${attempt}`);
    if ((await findReceipt(hq, id))?.delivery !== 'failed') return id;
  }
}

async function firstInstalledProvider(hq: HqClient): Promise<string> {
  const reasons: string[] = [];
  for (const { provider } of (await hq.request({ kind: 'status' })).result.providers) {
    const support = (await hq.request({ kind: 'capabilities', provider })).result.operations['thread-create'];
    if (support?.state === 'supported') return provider;
    reasons.push(support?.reason?.message ?? '');
  }
  throw new HqError('JG_AGENT_HQ_PROVIDER_MISSING', `No agent CLI was found. ${reasons.join(' ')}`);
}

async function findThread(hq: HqClient, { inputId, thread }: IRunTarget): Promise<Thread | null> {
  const named = thread === undefined ? null : await hq.threads.get(thread).catch(isUuid(thread) ? undefined : orNull);
  const earlier = inputId === undefined ? null : await findReceipt(hq, inputId);
  if (!earlier?.threadId) return named;
  if (thread === undefined) return hq.threads.get(earlier.threadId);
  // The thread is looked up again, since a concurrent run with this ID may have created it just now.
  const current = named ?? (await hq.threads.get(thread).catch(orNull));
  if (current?.id !== earlier.threadId)
    throw conflict(`Action ID ${inputId} was already used for another thread. Use a new ID.`);
  return current;
}

/** The thread that a `run` is for: the one that its ID was sent to before, the one that it names, or a new one. */
export async function threadForRun(hq: HqClient, target: IRunTarget): Promise<Thread> {
  const { inputId, thread: name, provider, workspaceRoot } = target;
  const found = await findThread(hq, target);
  if (!found) {
    return hq.threads.create({
      id: inputId && (await creationId(hq, inputId)),
      provider: provider ?? (await firstInstalledProvider(hq)),
      ...(name === undefined ? { closeWhenIdle: true } : { name, ifExists: 'reuse' }),
    });
  }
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

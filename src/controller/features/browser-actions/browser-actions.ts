import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import {
  HqError,
  type IErrorBody,
  PUBLIC_ERROR_CODES,
  PUBLIC_ERROR_MESSAGES,
  toHqError,
} from '../../../shared/base/errors.ts';
import { parseInput } from '../../../shared/base/parse.ts';
import { serializeRequest } from '../../../shared/base/request-bounds.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import {
  BrowserActionSchema,
  type IBrowserAction,
  type IBrowserCommand,
  type IBrowserDispatcher,
  type IBrowserReceipt,
} from '../../contracts/browser-actions/browser.ts';
import { operatorFields } from '../../contracts/plans/values.ts';
import { IdSchema } from '../../contracts/primitives.ts';
import { digestCommand, fingerprintInput, type ICore, type IFeature } from '../../core/index.ts';
import type { IBrowserActionOperations } from './records.ts';

const MAX_JOBS = 32;
const DispatcherSchema = z.custom((value: unknown) => typeof value === 'function', 'Expected a function');

function textOf({ kind, command }: IBrowserCommand): { threadId: string; text: string } | undefined {
  if (kind !== 'native') return undefined;
  if (command.kind === 'steer') return command;
  return 'input' in command && command.input.kind === 'text' ? { ...command, text: command.input.text } : undefined;
}

/**
 * Reduces a host's error to its kind and a fixed sentence. The error may name anything of the host's, and this goes to
 * a browser.
 */
function publicFailure(error: unknown): IErrorBody {
  const { kind } = toHqError(error);
  return { kind, code: PUBLIC_ERROR_CODES[kind], message: PUBLIC_ERROR_MESSAGES[kind] };
}

/** Records what a host's users ask for before the host acts on it, so that its dispatcher runs at most once. */
export class BrowserActions implements IFeature {
  /** A host calls this feature directly, so it answers no request. */
  readonly handlers: Record<never, never> = {};
  readonly #services: ICore<IBrowserActionOperations>;
  readonly #unfinished = new Set<Promise<unknown>>();
  /** The IDs that are being recorded or dispatched. */
  readonly #jobs = new Set<string>();
  #isClosed = false;

  constructor(services: ICore<IBrowserActionOperations>) {
    this.#services = services;
  }

  hasWork(): boolean {
    return this.#unfinished.size > 0;
  }

  async perform(request: IBrowserAction, operatorId: string, execute: IBrowserDispatcher): Promise<IBrowserReceipt> {
    if (this.#isClosed) throw new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller is stopping.');
    serializeRequest(request);
    parseInput(DispatcherSchema, execute, 'dispatcher');
    const action = parseInput(BrowserActionSchema, request, 'browser action');
    const work = this.#run(action, parseInput(operatorFields.operatorId, operatorId, 'operatorId'), execute).finally(
      () => this.#unfinished.delete(work),
    );
    this.#unfinished.add(work);
    return work;
  }

  async read(id: string, operatorId: string): Promise<IBrowserReceipt | null> {
    const { store, runtimeEpoch } = this.#services;
    return store.call('readBrowserAction', {
      id: parseInput(IdSchema, id, 'id'),
      operatorId: parseInput(operatorFields.operatorId, operatorId, 'operatorId'),
      runtimeEpoch,
    });
  }

  /**
   * Of the given inputs, returns the IDs of those that a signed-in operator sent, to this thread and with this text.
   */
  findOperatorInputs(sent: Parameters<IBrowserActionOperations['matchOperatorInputs']>[1]): Promise<string[]> {
    return this.#services.store.call('matchOperatorInputs', sent);
  }

  async stop(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#unfinished);
  }

  async #run(action: IBrowserAction, operatorId: string, execute: IBrowserDispatcher): Promise<IBrowserReceipt> {
    const { store, runtimeEpoch, log } = this.#services;
    const { id, command } = action;
    const nativeActionId = randomUUID();
    const sent = textOf(command);
    const isFull = this.#jobs.size >= MAX_JOBS;
    const refusal =
      action.runtimeEpoch !== runtimeEpoch
        ? 'The runtimeEpoch belongs to an earlier controller, and this action is new. Read status for the current one.'
        : isFull
          ? `${MAX_JOBS} actions of the host are under way, which is the limit. Send this one again shortly.`
          : null;
    const intent = { ...command, operatorId };
    const query = { id, operatorId, runtimeEpoch };
    const hasPlace = refusal === null && !this.#jobs.has(id);
    if (hasPlace) this.#jobs.add(id);
    try {
      const repeat = await store.call('admitBrowserAction', {
        ...query,
        nativeActionId,
        refusal,
        commandKind: command.kind,
        digest: digestCommand(store.actionKey, intent),
        input: sent
          ? { threadId: sent.threadId, fingerprint: fingerprintInput(store.actionKey, sha256(sent.text)) }
          : null,
      });
      if (repeat) return repeat;
      let failure: IErrorBody | null = null;
      try {
        await execute(action, { nativeActionId, operatorId });
      } catch (error) {
        log(`The host's dispatcher failed for action ${id}`, error);
        failure = publicFailure(error);
      }
      return await store.call('settleBrowserAction', { ...query, failure });
    } finally {
      if (hasPlace) this.#jobs.delete(id);
    }
  }
}

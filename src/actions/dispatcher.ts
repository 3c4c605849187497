import type { IAction, IActionCommand } from '../contracts/actions.ts';
import type { IApproval } from '../contracts/approvals.ts';
import { conflict, HqError } from '../contracts/errors.ts';
import type { IActionReceipt } from '../contracts/receipts.ts';
import type { EventBus } from '../events/event-bus.ts';
import { Lanes } from '../platform/async.ts';
import type { ILog } from '../platform/log.ts';
import type { IAgentProvider } from '../providers/port.ts';
import { type ProviderRegistry, providerError } from '../providers/registry.ts';
import type { IStore } from '../store/client.ts';
import type { IStoreIdentity } from '../store/protocol.ts';
import { describeOperations } from './capabilities.ts';
import { digestCommand } from './digest.ts';
import type { IApprovalRecord } from './ledger/approvals.ts';
import type { IEffect, IEffectOf } from './ledger/effects.ts';
import type { IEvidence } from './ledger/evidence.ts';
import type { ILedgerOperations } from './ledger/operations.ts';
import { checkResponse } from './responses.ts';
import { ThreadSession } from './thread-session.ts';
import { authorizeWorkspace } from './workspace.ts';

export interface IDispatcherOptions {
  store: IStore<ILedgerOperations> & IStoreIdentity;
  bus: EventBus;
  registry: ProviderRegistry;
  allowedRoots: readonly string[];
  runtimeEpoch: string;
  providerTimeoutMs: number;
  log: ILog;
  /** Evidence could not be committed, so the ledger no longer matches the world and the controller must stop. */
  onFatal(error: unknown): void;
}

/** Takes actions: checks, commits, and only then acts. One lane for each thread orders its commands and its evidence. */
export class Dispatcher {
  readonly #options: IDispatcherOptions;
  readonly #lanes = new Lanes();
  /** Keeps a thread's commands in order of arrival while their checks, which can be slow, stay out of its lane. */
  readonly #arrivals = new Lanes();
  readonly #sessions = new Map<string, ThreadSession>();
  #state: 'running' | 'stopping' | 'stopped' = 'running';

  constructor(options: IDispatcherOptions) {
    this.#options = options;
  }

  submit(action: IAction): Promise<IActionReceipt> {
    const { command } = action;
    // Whatever stops or unblocks a turn must not wait behind the checks of other commands.
    if (command.kind === 'interrupt' || command.kind === 'reply') return this.#submit(action, command.threadId);
    const key = 'threadId' in command ? command.threadId : action.id;
    return this.#arrivals.run(key, () => this.#submit(action, key));
  }

  present(approval: IApprovalRecord): IApproval {
    const session = approval.state === 'pending' ? this.#sessions.get(approval.threadId) : undefined;
    return { ...approval, presentation: session?.presentation(approval.id) ?? null };
  }

  /** Stops admission, interrupts every running turn, and closes every session. */
  async shutDown(): Promise<void> {
    const { store, bus, log } = this.#options;
    this.#state = 'stopping';
    await this.#lanes.drain();
    await bus
      .committed(store.call('pauseAllQueues', undefined))
      .catch((error: unknown) => log('Queues were not paused', error));
    await this.#lanes.drain();
    await Promise.all([...this.#sessions.values()].map((session) => session.shutDown()));
    await this.#lanes.drain();
    this.#state = 'stopped';
  }

  async #submit(action: IAction, lane: string): Promise<IActionReceipt> {
    const { store, bus } = this.#options;
    const identity = { id: action.id, digest: digestCommand(store.actionKey, action.command) };
    const repeat = await store.call('findRepeat', identity);
    if (repeat) return repeat;
    this.#checkFences(action);
    const command = await this.#prepare(action.command);
    return this.#lanes.run(lane, async (): Promise<IActionReceipt> => {
      if (this.#state !== 'running')
        throw new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller is stopping.');
      const { receipt, effects } = await bus.committed(store.call('admit', { ...identity, command }));
      this.#perform(effects);
      return receipt;
    });
  }

  #checkFences({ runtimeEpoch, ledgerId }: IAction): void {
    if (runtimeEpoch !== undefined && runtimeEpoch !== this.#options.runtimeEpoch) {
      throw conflict(
        'The runtimeEpoch belongs to an earlier controller, and this action is new. Read status for the current one.',
      );
    }
    if (ledgerId !== undefined && ledgerId !== this.#options.store.ledgerId) {
      throw conflict(
        'The state root was replaced since this action was first sent, so it may already have run. Check, then use a new ID.',
      );
    }
  }

  /** The checks that need the file system, a provider or memory. Returns the command in the form to carry out. */
  async #prepare(command: IActionCommand): Promise<IActionCommand> {
    const { store, allowedRoots } = this.#options;
    switch (command.kind) {
      case 'thread-create': {
        const workspaceRoot = await authorizeWorkspace(allowedRoots, command.workspaceRoot);
        await this.#providerFor(command.provider, command);
        return { ...command, workspaceRoot };
      }
      case 'thread-resume':
      case 'thread-recover': {
        const { provider, workspaceRoot, state } = await store.call('readThread', command.threadId);
        await authorizeWorkspace(allowedRoots, workspaceRoot);
        await this.#providerFor(provider, command);
        const session = this.#sessions.get(command.threadId);
        if (state === 'closing' || session?.isEnding) await session?.ended;
        return command;
      }
      case 'message':
      case 'queue':
      case 'thread-rename': {
        const { provider } = await store.call('readThread', command.threadId);
        if (this.#sessions.has(command.threadId)) await this.#providerFor(provider, command);
        return command;
      }
      case 'reply': {
        const presentation = this.#sessions.get(command.threadId)?.presentation(command.approvalId);
        return presentation ? { ...command, response: checkResponse(presentation, command.response) } : command;
      }
      default:
        return command;
    }
  }

  /** Throws unless the provider is there and can take the command. */
  async #providerFor(id: string, command: IActionCommand): Promise<void> {
    const provider = await this.#options.registry.get(id);
    const { state, reason } = (await describeOperations(provider, this.#options.providerTimeoutMs))(command.kind);
    if (state === 'unsupported' || state === 'unavailable') {
      throw new HqError(
        'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE',
        `${command.kind} is ${state} on ${id}. ${reason?.message ?? ''}`.trim(),
      );
    }
    try {
      if ('input' in command) provider.validateInput?.(command.input);
    } catch (error) {
      throw providerError(id, error);
    }
  }

  #perform(effects: IEffect[]): void {
    for (const effect of effects) {
      if (effect.kind === 'open') this.#open(effect);
      else this.#sessions.get(effect.threadId)?.perform(effect);
    }
  }

  #open(effect: IEffectOf<'open'>): void {
    const { threadId } = effect;
    const { bus, log, registry, providerTimeoutMs: timeoutMs } = this.#options;
    const predecessorGone = this.#sessions.get(threadId)?.abandon();
    const session = new ThreadSession(threadId, effect.provider, {
      bus,
      log,
      timeoutMs,
      inLane: (task: () => void | Promise<void>): Promise<void> => this.#lanes.run(threadId, task),
      commit: (evidence: IEvidence): Promise<void> => this.#commit(threadId, evidence),
    });
    this.#sessions.set(threadId, session);
    void session.ended.then((): void => {
      if (this.#sessions.get(threadId) === session) this.#sessions.delete(threadId);
    });
    session.open(effect, async (): Promise<IAgentProvider> => {
      await predecessorGone;
      return registry.get(effect.provider);
    });
  }

  async #commit(threadId: string, evidence: IEvidence): Promise<void> {
    if (this.#state === 'stopped') return;
    const { store, bus, onFatal } = this.#options;
    try {
      this.#perform(await bus.committed(store.call('recordEvidence', { threadId, evidence })));
    } catch (error) {
      onFatal(error);
    }
  }
}

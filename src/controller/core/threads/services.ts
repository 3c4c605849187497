import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { ILog } from '../../../shared/node/log.ts';
import type { ISessionUse } from '../../contracts/threads/action-declaration.ts';
import type { IAction } from '../../contracts/threads/actions.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import type { IWorktreeOption } from '../../contracts/worktrees/worktrees.ts';
import type { IStoredSession } from '../../providers/port-history.ts';
import type { IAgentToolDescriptor } from '../../providers/port-tools.ts';
import type { ProviderRegistry } from '../../providers/registry.ts';
import type { EventBus } from '../events/event-bus.ts';
import type { IStore } from '../store/client.ts';
import type { IStoreIdentity } from '../store/protocol.ts';
import type { IClearances, IPreparedCommand, IWorktreePlan } from './ledger/admission.ts';
import type { IEffectOf } from './ledger/effects.ts';
import type { ILedgerOperations } from './ledger/operations.ts';
import type { IPlace } from './ledger/threads.ts';
import type { IPrices } from './prices.ts';
import type { ControllerRules } from './rules/controller-rules.ts';
import type { ThreadEnvironments } from './thread-environments.ts';

/**
 * The checks that an action must pass when other clients may have its session open. Each method throws an error that
 * says why the action is refused.
 */
export interface ISessionAccess {
  findAdoptable(session: { provider: string; nativeId: string; workspaceRoot: string }): Promise<IStoredSession>;
  requireFree(session: { provider: string; nativeId: string }, use: ISessionUse): Promise<void>;
  /** Throws if a restored thread's session already has this input, because the original sent it after the snapshot. */
  requireUnsent(thread: IManagedThread, inputId: string): Promise<void>;
}

export interface ISubmission extends IAction {
  /** Set by a feature for an input that only reads, and so needs no authorization to execute a plan. */
  isAssessment?: boolean | undefined;
}

export interface IGatedAction extends ISubmission {
  digest: string;
}

/**
 * The hooks with which a feature can delay or refuse an action, on the main thread. Only `beforeNextInput` runs in the
 * thread's serial queue, where it delays the thread's other work.
 */
export interface IActionGate {
  /**
   * Runs before an action is recorded, and throws to refuse it. What it returns is passed, as `clearances`, to the
   * `ILedgerGate` hooks in the transaction that records the action.
   */
  prepare?(action: IGatedAction, command: IPreparedCommand): Promise<IClearances | undefined>;
  /** Runs just before an input is sent to the agent, and throws to have it fail unsent. */
  beforeDelivery?(threadId: string, actionId: string): Promise<void>;
  /** Runs before a turn's end is committed, which may release the next input. It must be quick, and never reject. */
  beforeNextInput?(threadId: string): Promise<void>;
  /** Runs between a metered thread's model requests, once its spending is recorded. Text stops the turn, and is the reason. */
  beforeModelRequest?(threadId: string): Promise<string | null>;
}

/** The operations on a thread's worktree and checkpoints that actions need. */
export interface IThreadFiles {
  /** Throws unless the workspace can have checkpoints and, if one is asked for, that worktree. It changes nothing. */
  plan(workspaceRoot: string, worktree: IWorktreeOption): Promise<IWorktreePlan | undefined>;
  /**
   * Makes the thread's worktree ready before its agent starts, and returns the variables that the agent gets from it.
   * `isNew` says that no agent has worked there yet.
   */
  open(place: IPlace, isNew: boolean, signal: AbortSignal): Promise<Record<string, string>>;
  /** Removes the worktree of a new thread whose agent did not start. It never rejects. */
  discard(place: IPlace): Promise<void>;
  /** Takes the checkpoint before a turn. It throws to have the input fail unsent. */
  beforeTurn(place: IPlace, actionId: string): Promise<void>;
  /** Takes the checkpoint once the thread's latest input can change nothing more. It never rejects. */
  afterTurn(threadId: string): Promise<void>;
  /**
   * Carries out an action on a worktree, or undoes a turn's file changes. If it fails and changed nothing, its error has
   * `nativeRejection`.
   */
  perform(effect: IEffectOf<'files-call'>): Promise<void>;
}

/** What the core needs of the configuration files. */
export interface IConfigured {
  /** The denials for a workspace, and for the user whose environment this is. It throws if a file cannot be read. */
  denialsFor(workspaceRoot: string, env: IEnvironment): Promise<string[]>;
  pricesFor(workspaceRoot: string, env: IEnvironment): IPrices;
}

/** Tells a thread's agent where its work came from. */
export interface IBriefs {
  /** The text to attach to an input of a thread that was handed work, or was forked into another worktree. */
  briefFor(threadId: string): Promise<string>;
}

/** The agent tools of the controller's features. */
export interface IOwnTools {
  /** All of them. There are none when the controller has them turned off. */
  readonly descriptors: readonly IAgentToolDescriptor[];
  /** Those that a thread can use now. */
  usableBy(threadId: string): Promise<IAgentToolDescriptor[]>;
}

/** The hooks that features add to the handling of threads. */
export interface IThreadHooks {
  /** The features' hooks for delaying or refusing actions, in the order in which the runtime lists the features. */
  gates: readonly IActionGate[];
  access: ISessionAccess;
  files: IThreadFiles;
  config: IConfigured;
  briefs: IBriefs;
  tools: IOwnTools;
}

/** The services that the runtime gives the dispatcher and its sessions. */
export interface IActionServices {
  store: IStore<ILedgerOperations> & IStoreIdentity;
  bus: EventBus;
  registry: ProviderRegistry;
  threadEnvironments: ThreadEnvironments;
  /**
   * Returns the features' hooks. Features are created after the core, so this may be called only once the controller
   * has started.
   */
  hooks(): IThreadHooks;
  allowedRoots: readonly string[];
  /** The allowed roots, and the folder of uploads. */
  attachmentRoots: readonly string[];
  runtimeEpoch: string;
  providerTimeoutMs: number;
  /** The rules for every thread of this controller. */
  rules: ControllerRules;
  log: ILog;
  /**
   * Stops the controller. It is called when a provider's report cannot be committed, since the ledger then no longer
   * matches what happened.
   */
  onFatal(error: unknown): void;
}

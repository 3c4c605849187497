import type { IActionCommandKind, IInput } from '../contracts/actions.ts';
import type { IApprovalKind, IApprovalPresentation, IApprovalResponse } from '../contracts/approvals.ts';
import type { HqError } from '../contracts/errors.ts';
import type { ILiveItem } from '../contracts/items.ts';
import type { IOperationSupport, IProviderStatus } from '../contracts/providers.ts';
import type { ITokenUsage, ITurnState } from '../contracts/receipts.ts';
import type { IEnvironment } from '../platform/environment.ts';
import type { IOwnedProcess, ISpawnOptions } from '../platform/owned-process.ts';

/**
 * Adds a provider to a controller. A provider only translates: the controller records, orders and never resends.
 *
 * @example
 * await createAgentHq({ stateRoot, allowedRoots, providerFactories: [{ id: 'mine', create: async () => provider }] });
 */
export interface IAgentProviderFactory {
  id: string;
  /** Called on first use. It must clean up before it rejects; the next request that needs the provider calls it again. */
  create(context: IProviderContext): Promise<IAgentProvider>;
}

export interface IProviderContext {
  allowedRoots: readonly string[];
  runtimeEpoch: string;
  /** Aborts when the controller closes its providers. */
  signal: AbortSignal;
  /** The environment for the provider's processes. */
  env: IEnvironment;
  events: IAgentProviderEvents;
  /** Starts a process that is ended, with all its descendants, even if the controller is killed. */
  spawn(options: ISpawnOptions): IOwnedProcess;
  /** Writes to the controller's private log. */
  log(message: string, cause?: unknown): void;
}

export interface IAgentProviderEvents {
  /** Updates what `status` shows. An omitted field keeps its value. */
  status(change: Partial<Omit<IProviderStatus, 'provider'>>): void;
}

export interface IProviderCall {
  /** Echo it unchanged in the events of a turn that this call starts. */
  requestId: string;
  /** Aborts at the deadline. A call that still settles later counts as exact evidence, so only give up when that is safe. */
  signal: AbortSignal;
}

export interface IAgentProvider {
  /** Names the operations that are not plainly supported, each with its reason. */
  capabilities?(call: IProviderCall): Promise<Partial<Record<IActionCommandKind, IOperationSupport>>>;
  /** Throws an `HqError` for input that the transport cannot carry. Runs before admission and again before delivery. */
  validateInput?(input: IInput): void;
  /** Creates or resumes a native session, without calling a model. It must clean up before it rejects. */
  openSession(request: ISessionRequest, events: IProviderSessionEvents, call: IProviderCall): Promise<IProviderSession>;
  /** Resolves once all that the provider owns has stopped, and rejects if it cannot confirm that. Safe to repeat. */
  close(): Promise<void>;
}

export interface ISessionRequest {
  /** Null for a new session. */
  nativeId: string | null;
  name: string;
  workspaceRoot: string;
  /** Whether a turn has completed. If not, a session that the CLI never saved may be made afresh. */
  hasHistory: boolean;
}

/**
 * Each method resolves on the agent's exact acknowledgement. A rejection makes the action `uncertain`, unless it is
 * an `HqError` with `nativeRejection`, which makes it `failed`.
 */
export interface IProviderSession {
  readonly nativeId: string;
  /** True when the session runs in a process that survives the controller. A crash then leaves its thread uncertain. */
  readonly outlivesRuntime?: boolean;
  /** Called only when the previous input has ended. */
  startTurn(input: IInput, call: IProviderCall): Promise<{ turnId: string }>;
  /** Must stop that turn even if it has not begun yet, and never a later one. Resolves too if it is already over. */
  interrupt(turnId: string, call: IProviderCall): Promise<void>;
  /** The response was checked against the prompt. This call has no deadline, since some agents confirm only after the tool ran. */
  reply(promptId: string, response: IApprovalResponse, call: IProviderCall): Promise<void>;
  rename?(name: string, call: IProviderCall): Promise<void>;
  /** Resolves once the session's work has stopped, and rejects if it cannot confirm that. Safe to repeat. */
  close(): Promise<void>;
}

/** `requestId` is null for a turn that the agent, or another client, started. */
export interface IProviderTurn {
  turnId: string;
  requestId: string | null;
}

export interface IProviderTurnOutcome extends IProviderTurn {
  state: ITurnState;
  /** The whole final message. */
  text: string | null;
  usage?: ITokenUsage | null;
  /** Why a turn failed. Its message is shown to callers. */
  error?: HqError;
}

export type IProviderItem = Pick<ILiveItem, 'id' | 'turnId' | 'kind' | 'text'> &
  Partial<Pick<ILiveItem, 'replacesId' | 'callId' | 'outcome' | 'files'>> & {
    /** The item will be reported again when it is whole. */
    isStreaming?: boolean;
  };

export interface IProviderPrompt {
  /** Unique in this session. */
  id: string;
  /** Null when the prompt can outlive the current turn. */
  turnId: string | null;
  kind: IApprovalKind;
  isBlocking: boolean;
  presentation: IApprovalPresentation;
}

/** Report in the order in which things happened. None of these throws; a malformed report ends the session. */
export interface IProviderSessionEvents {
  turnStarted(turn: IProviderTurn): void;
  turnCompleted(outcome: IProviderTurnOutcome): void;
  item(item: IProviderItem): void;
  /** More text of an agent message. */
  delta(delta: { itemId: string; turnId: string | null; text: string }): void;
  itemDiscarded(itemId: string): void;
  prompt(prompt: IProviderPrompt): void;
  /** The prompt can no longer be answered. Not for one whose reply was acknowledged. */
  promptExpired(promptId: string): void;
  backgroundWork(isActive: boolean): void;
  /** The session ended without being closed. `isStopped` says whether its processes are proved gone. */
  lost(loss: { error: HqError; isStopped: boolean }): void;
}

/** What `doctor` reports about one built-in provider. */
export interface IProviderDiagnosis {
  provider: string;
  path: string | null;
  version: string | null;
  /** Null when it could not be found out. */
  isSignedIn: boolean | null;
  /** What to do about it, or null when the provider is ready. */
  fix: string | null;
}

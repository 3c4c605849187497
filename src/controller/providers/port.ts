import type { HqError } from '../../shared/base/errors.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import type { ISessionControl } from '../contracts/threads/actions.ts';
import type { IApprovalKind, IApprovalPresentation, IApprovalResponse } from '../contracts/threads/approvals.ts';
import type { IBoundFile, IPreparedInput } from '../contracts/threads/inputs.ts';
import type { ILiveItem } from '../contracts/threads/items.ts';
import type { IInputSupport, ISettingSupport } from '../contracts/threads/providers.ts';
import type { ITurnState } from '../contracts/threads/receipts.ts';
import type { IRules, ISessionSettings, ISettingName, ITurnSettings } from '../contracts/threads/settings.ts';
import type { IMcpServerConfig } from '../contracts/threads/setup.ts';
import type { INativeLineage } from '../contracts/threads/threads.ts';
import type { IProviderContext } from './port-context.ts';
import type { IDenialEvents, ISessionDenials } from './port-denials.ts';
import type { IItemAddress, IObserverContext, IProviderHistory, ISessionObserver } from './port-history.ts';
import type { IProviderReads, ISessionReads } from './port-reads.ts';
import type { ISpendingEvents } from './port-spending.ts';
import type { IAgentToolDescriptor } from './port-tools.ts';
import type { IProviderTurn, IProviderTurnOutcome } from './port-turns.ts';
import type { IProposedEdit } from './proposed-edits.ts';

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
  /** While this returns false, the provider is left out of `status`, and so out of reads across providers. */
  isInstalled?(env: IEnvironment): boolean;
  /**
   * The names of the variables that choose the provider's account. If a thread was opened with one that is now unset,
   * resuming the thread is refused.
   */
  accountVariables?(env: IEnvironment): string[];
  /** The folder in which its CLI keeps sessions. With this, `create` is called once for each folder that clients have. */
  homeOf?(env: IEnvironment): string;
  /** The variable that chooses that folder, and with it the sign-in. With this, the provider can run under named accounts. */
  homeVariable?: string;
  /** The files and folders, or globs of them, in which its CLI keeps the text of conversations. */
  historyPaths?(env: IEnvironment): string[];
  /** The files from which its CLI reads instructions, as lines of a `.gitignore`. A worktree gets those that Git does not track. */
  instructionFiles?: readonly string[];
  /** Called once, when the controller starts, so it must be cheap. It is independent of `create`. */
  observe?(context: IObserverContext): ISessionObserver;
}

export interface IProviderCall {
  /** The ID of this call. Echo it unchanged in the events of a turn that the call starts. */
  requestId: string;
  /** Aborts at the deadline. A call that still settles later is recorded, so give up on it only when that is safe. */
  signal: AbortSignal;
}

/** What a provider offers beyond threads, text input, interrupts and replies. Whatever it leaves out is refused. */
export interface IProviderDescription {
  /**
   * For each kind of action or read: true, or the reason why it is not supported. One that every provider has by
   * default can be turned off here too.
   */
  operations?: Record<string, true | string>;
  settings?: Partial<Record<ISettingName, ISettingSupport>>;
  input?: Partial<Pick<IInputSupport, 'supportedMediaTypes' | 'maxTotalCharacters' | 'maxFileBytes'>>;
}

export interface IAgentProvider extends IProviderReads {
  /**
   * The reader of the provider's saved history. With it, the provider's sessions can be listed, read, searched and
   * adopted.
   */
  readonly history?: IProviderHistory;
  capabilities?(call: IProviderCall): Promise<IProviderDescription>;
  /**
   * Throws an `HqError` for input that the transport cannot carry. Runs before the action is recorded, and again before
   * delivery.
   */
  validateInput?(input: IProviderInput): void | Promise<void>;
  /**
   * Throws an `HqError` for settings that are known to be wrong without asking the CLI. Runs before the action is
   * recorded.
   */
  validateSettings?(settings: ISessionSettings): void | Promise<void>;
  /** Throws an `HqError` for a rule that can match nothing on this provider. Runs before the action is recorded. */
  validateRules?(rules: IRules): void;
  /** Waits for work that must come before any session and has no deadline, such as the CLI's first indexing. */
  getReady?(signal: AbortSignal): Promise<void>;
  /** Creates, forks or resumes a session, without calling a model. It must clean up before it rejects. */
  openSession(request: ISessionRequest, events: IProviderSessionEvents, call: IProviderCall): Promise<IProviderSession>;
  /** From now on, keeps a process started ahead of the next new session, at first in this workspace. */
  keepSpare?(workspaceRoot: string): void;
  /** Archives a session or brings it back. It also resolves when the session is in that state already. */
  setArchived?(nativeId: string, isArchived: boolean, call: IProviderCall): Promise<void>;
  login?(call: IProviderCall): Promise<IProviderLogin>;
  logout?(call: IProviderCall): Promise<void>;
  /** Resolves once all that the provider owns has stopped, and rejects if it cannot confirm that. Safe to repeat. */
  close(): Promise<void>;
}

/** A sign-in that waits for a person. */
export interface IProviderLogin {
  authorizationUrl: string;
  /**
   * How the sign-in ended, where `interrupted` means canceled. It rejects when the outcome can no longer be learned.
   */
  completion: Promise<ITurnState>;
  cancel?(): Promise<void>;
}

export interface IProviderInputFile extends IBoundFile {
  bytes: Uint8Array;
}

export interface IProviderInput extends Pick<IPreparedInput, 'text' | 'skill'> {
  files: IProviderInputFile[];
  /**
   * The turn's settings. Confirm that the CLI took `model` and `effort` before sending the input, or refuse it.
   * `outputSchema` is this turn's, or else the thread's.
   */
  settings: ITurnSettings;
}

export interface ITurnStart {
  turnId: string;
  /** The turn's model does not have the effort that the thread had, so the thread is to forget it. */
  isEffortDropped?: boolean;
}

export interface IControlOutcome {
  /**
   * How far the requested change has got. `accepted` means that it takes effect shortly, and `held` that the CLI chose
   * to put it off.
   */
  controlState: 'accepted' | 'applied' | 'held';
  /** The error of a change that was applied although a part of it failed. */
  error?: HqError;
}

export interface ISessionRequest {
  /** The session to resume. Null for a new one. */
  nativeId: string | null;
  name: string;
  workspaceRoot: string;
  /** The environment for every process of the session, however late that starts. */
  env: IEnvironment;
  /** The variables in `env` that were given to this thread alone. They may be secrets, so keep them off the disk. */
  ownEnvNames: string[];
  /** The variables in `env` that describe the thread's worktree, such as its ports. Only the agent's commands need them. */
  worktreeEnvNames: string[];
  /** The thread's own MCP servers, by name. Keep them out of files and command lines. */
  mcpServers: Record<string, IMcpServerConfig>;
  /** The tools that the thread can use now: some of the agent tools, and its program's. `context.agentTools` runs them. */
  tools: readonly IAgentToolDescriptor[];
  /** Whether a limit on spending may apply. The session must then call `checkSpending`, or reject. */
  isMetered: boolean;
  /** Whether a turn has completed. If not, a session that the CLI never saved may be made afresh. */
  hasHistory: boolean;
  /** For a fork: the session to copy. `hasHistory` is then that session's. */
  forkOf: string | null;
  /** The thread's diffs are taken in its workspace, so neither the agent nor a subagent may move to a worktree of the CLI's. */
  mustStayInWorkspace: boolean;
  /** Files and folders, besides the state root, that the CLI's sandbox is to hide from the agent's commands. */
  hiddenPaths: string[];
  /**
   * The turns that the controller began and did not see end. If one is still running, report it as the controller's own
   * again.
   */
  lostTurnIds: string[];
  /**
   * The session's settings. Read them back from the CLI, and reject with `JG_AGENT_HQ_SETTING_REJECTED` if it did not
   * take one.
   */
  settings: ISessionSettings;
}

/**
 * An open session. Each method resolves only when the agent has acknowledged that very call. A rejection makes the
 * action `uncertain`, unless it is an `HqError` with `nativeRejection`, which makes it `failed`.
 */
export interface IProviderSession extends ISessionReads, ISessionDenials {
  readonly nativeId: string;
  /**
   * True when the requested session had no history and was never saved, so that this is a new session with another ID.
   */
  readonly isReplacement?: boolean;
  readonly lineage?: INativeLineage;
  /** True when the session runs in a process that survives the controller. A crash then leaves its thread uncertain. */
  readonly outlivesRuntime?: boolean;
  /**
   * The names of further variables that choose this session's account, beyond the factory's `accountVariables`, such as
   * one that the CLI's settings name.
   */
  readonly accountVariables?: readonly string[];
  /**
   * Whether the session's agent has the agent tools. Leave it out when the session keeps whatever it was created with.
   */
  readonly hasAgentTools?: boolean | undefined;
  /**
   * Offers these tools in place of the request's, between two turns. If it returns false, the controller closes the
   * session and opens it again with them. Leave it out if the session has all the agent tools, and no program's.
   */
  changeTools?(tools: readonly IAgentToolDescriptor[]): Promise<boolean>;
  /** Sends an input. It is called only when the previous one has ended. */
  startTurn(input: IProviderInput, call: IProviderCall): Promise<ITurnStart>;
  /** Has the agent summarize its context. It runs as a turn, like `startTurn`. */
  compact?(call: IProviderCall): Promise<{ turnId: string }>;
  /** Adds text to a running turn, which must not be reported as complete until the agent has dealt with that text. */
  steer?(turnId: string, text: string, call: IProviderCall): Promise<void>;
  control?(command: ISessionControl, call: IProviderCall): Promise<IControlOutcome>;
  mcpLogin?(serverName: string, call: IProviderCall): Promise<IProviderLogin>;
  /**
   * Stops that turn, even if it has not begun yet, and never a later one. It also resolves if the turn is already over.
   */
  interrupt(turnId: string, call: IProviderCall): Promise<void>;
  /**
   * Answers a request for approval. The controller has already checked that the response fits the request. This call
   * has no deadline, since some agents confirm only after the tool has run. `reason` is what to tell the model with a refusal.
   */
  reply(promptId: string, response: IApprovalResponse, call: IProviderCall, reason?: string): Promise<void>;
  /** Whether `reply` passes its `reason` on. If not, the agent is told with its input what will be declined. */
  readonly explainsRefusals?: boolean;
  rename?(name: string, call: IProviderCall): Promise<void>;
  /** Whether a process that has called the controller is this session's. Without it, such a process may only read. */
  ownsProcess?(process: IAgentProcess): boolean;
  /**
   * Called when a terminal has this session open too. The next turn must include whatever the terminal adds to the
   * conversation.
   */
  sharedWithTerminal?(): void;
  /** Resolves once the session's work has stopped, and rejects if it cannot confirm that. Safe to repeat. */
  close(): Promise<void>;
}

export interface IAgentProcess {
  /**
   * The PID of the process, started with `context.spawn`, that this process descends from. Undefined if there is none.
   */
  rootPid: number | undefined;
  /** The process's environment, as text to search for `NAME=VALUE`. */
  environment: string;
}

export type IProviderItem = Pick<ILiveItem, 'id' | 'turnId' | 'kind' | 'text'> &
  Partial<Pick<ILiveItem, 'replacesId' | 'callId' | 'outcome' | 'files' | 'subagentId' | 'ofSubagentId'>> & {
    /** The item will be reported again when it is whole. */
    isStreaming?: boolean;
    /** For an item that the CLI does not save: the saved item that it follows. The controller keeps it for history. */
    unsavedAfter?: IItemAddress | undefined;
  };

export interface IProviderPrompt {
  /** The ID of this request for approval, which must be unique in the session. */
  id: string;
  /** The turn that this request for approval belongs to. Null when the request can outlive the current turn. */
  turnId: string | null;
  /**
   * The turn that started the subagent which asks, where that is not `turnId`. Only that turn's handlers and rules may
   * answer.
   */
  originTurnId?: string | null;
  kind: IApprovalKind;
  isBlocking: boolean;
  presentation: IApprovalPresentation;
  /**
   * How the request would change files. The controller then shows their true diffs, in place of the title and the
   * detail.
   */
  edits?: IProposedEdit[] | undefined;
  /** A file that the CLI reads after the reply, such as a plan. The controller shows its present text as the detail. */
  detailPath?: string | undefined;
}

/**
 * The callbacks through which a session reports to the controller. Call them in the order in which things happened.
 * None of them throws; a malformed report ends the session.
 */
export interface IProviderSessionEvents extends IDenialEvents, ISpendingEvents {
  turnStarted(turn: IProviderTurn): void;
  /**
   * Reports the end of a turn. Call it only once the turn's subagents have ended too. Their prompts, items and usage
   * count as the turn's.
   */
  turnCompleted(outcome: IProviderTurnOutcome): void;
  item(item: IProviderItem): void;
  /** More text of an agent message. */
  delta(delta: { itemId: string; turnId: string | null; text: string }): void;
  itemDiscarded(itemId: string): void;
  /**
   * Optional, for an agent that holds steering until its model can take it: `waiting` before `steer` resolves, and
   * `read` once the model is sent it. What still waits when its turn is interrupted or fails counts as not delivered.
   */
  steering(progress: { requestId: string; state: 'waiting' | 'read' }): void;
  prompt(prompt: IProviderPrompt): void;
  /**
   * Reports that a request for approval can no longer be answered. Do not report this for one whose reply was
   * acknowledged.
   */
  promptExpired(promptId: string): void;
  /**
   * Reports whether the session has work that no turn waits for, such as a background command or a scheduled wake-up.
   * Subagents belong to their turn, and do not count.
   */
  backgroundWork(isActive: boolean): void;
  /** The agent changed its own permission mode, as by entering plan mode. */
  permissionModeChanged(mode: string): void;
  /**
   * The CLI has lost a session that had no history, which goes on under this new ID. The session's `nativeId` must
   * return that too.
   */
  replaced(nativeId: string): void;
  /**
   * Reports that the session's process has died. `lost` follows once the processes that it left behind have been ended.
   */
  dying(): void;
  /** The session ended without being closed. `isStopped` says whether its processes are known to have ended. */
  lost(loss: { error: HqError; isStopped: boolean }): void;
}

/** What `doctor` reports about one built-in provider. */
export interface IProviderDiagnosis {
  provider: string;
  path: string | null;
  version: string | null;
  /** Whether the CLI is signed in. Null when that could not be found out. */
  isSignedIn: boolean | null;
  /** What the person should do, or null when the provider is ready. */
  fix: string | null;
}

import type { IErrorCode } from '../../../shared/base/errors.ts';
import type {
  IActor,
  IArtifactReference,
  IAuthor,
  IBlockedReason,
  IMemberState,
  IMessageKind,
  IPermissions,
  IPlanReference,
  IReach,
  IRequestState,
  ISkillSelection,
  ITaskPolicy,
  ITaskState,
} from './values.ts';

// The types of the records that collaboration commands return. A list gives summaries, and a read of one record gives
// all of it.

interface IRecord {
  id: string;
  taskId: string;
  createdAt: number;
}

export interface ITaskSummary extends Omit<IRecord, 'taskId'> {
  title: string;
  workspaceRoot: string;
  /** The `operatorRef` of the host that created the task. */
  owner: string;
  state: ITaskState;
  /** Rises with each change of the task's state or policy. */
  revision: number;
  spawnCount: number;
  automaticTurnCount: number;
  updatedAt: number;
}

export interface ITask extends ITaskSummary {
  policy: ITaskPolicy;
  plan: IPlanReference | null;
}

/** Counts of what is pending in a task. An agent gets its own counts, and the host those of the whole task. */
export interface IPendingCounts {
  /** How many task requests are assigned and unfinished. */
  requests: number;
  claimable: number;
  unacknowledged: number;
}

export interface ITaskStatus {
  task: ITaskSummary;
  pending: IPendingCounts;
  /** Whether a turn is running or about to. When false, nothing more happens until somebody acts. */
  isProgressing: boolean;
  /** Messages that have not reached every subscriber yet. */
  pendingFanouts: number;
  fanoutFailure: IErrorCode | null;
  dispatchFailure: IErrorCode | null;
}

export interface IMemberSummary {
  /** The ID of the member's thread. */
  agentId: string;
  taskId: string;
  name: string;
  provider: string;
  /** A label for the member. It grants nothing. */
  role: string;
  /** The agent that spawned this member, if one did. `purpose` says what for. */
  parentAgentId: string | null;
  purpose: string | null;
  state: IMemberState;
  revision: number;
  createdAt: number;
}

export interface IMember extends IMemberSummary {
  /** The member's own permissions, which the task's policy also limits. Null means whatever the policy allows. */
  permissions: IPermissions | null;
}

export interface IStream extends IRecord {
  name: string;
  isArchived: boolean;
}

export interface ISubscription {
  taskId: string;
  streamId: string;
  agentId: string;
  isSubscribed: boolean;
  /** The sequence up to which the agent says that it has read the stream. */
  readSequence: number;
}

export interface IGrantSummary extends IRecord {
  skill: ISkillSelection;
  revision: number;
  isRevoked: boolean;
}

export interface IGrant extends IGrantSummary, IReach {
  /** Who may be asked to run the skill. Null for any member. */
  agentIds: string[] | null;
  plan: IPlanReference | null;
}

export interface IMessageSummary extends IRecord {
  sequence: number;
  streamId: string;
  messageKind: IMessageKind;
  author: IAuthor;
  summary: string;
  replyToMessageId: string | null;
  /** The ID of the report, on a reply that carries one. */
  reportId: string | null;
}

export interface IMessage extends IMessageSummary {
  body: string;
  references: IArtifactReference[];
}

export interface IMessageHit extends IMessageSummary {
  reportMatch?: { reportId: string; sha256: string; excerpt: string };
}

/**
 * The record that a message is meant for an agent. Its delivery to the model, and its acknowledgement, are separate
 * facts.
 */
export interface INotification {
  taskId: string;
  messageId: string;
  agentId: string;
  nativeActionId: string | null;
  deliveredAt: number | null;
  acknowledgedAt: number | null;
}

/**
 * Why a task request failed. `agent-reported` and `host-resolved` mean that the agent or the host said so. With any
 * other reason, the controller failed it.
 */
export type IFailureReason =
  | 'agent-reported'
  | 'host-resolved'
  | 'missing-envelope'
  | 'invalid-envelope'
  | 'wrong-request'
  | 'report-too-large'
  | 'children-pending'
  | 'invalid-child-wait'
  | 'native-error'
  | 'not-delivered'
  | 'outcome-unknown';

export type IAuthority = 'requester' | 'operator';

/** A request for work, as lists show it. Its ID is that of the message that made it. */
export interface IRequestSummary extends IRecord {
  summary: string;
  requester: IActor;
  assigneeAgentId: string | null;
  parentRequestId: string | null;
  state: IRequestState;
  dispatchBlockedReason: IBlockedReason | null;
  /** Who must answer, while the task request needs input. */
  requiredAuthority: IAuthority | null;
  failureReason: IFailureReason | null;
  lastReportId: string | null;
  /** The latest reply, which has a failure's explanation. */
  lastReplyId: string | null;
  dispatchCount: number;
  updatedAt: number;
}

export interface IWorkRequest extends IRequestSummary, IReach {
  streamId: string;
  returnStreamId: string;
  skill: ISkillSelection | null;
  grantId: string | null;
  grantRevision: number | null;
  arguments: string;
  plan: IPlanReference | null;
  targetReferences: IArtifactReference[];
  /** The turn of the parent task request in which this one was published. */
  parentActionId: string | null;
  /** Why the task request is blocked, in words, where the reason alone does not say. */
  dispatchBlockedDetail: string | null;
  /**
   * The ID of the action that is reserved for the task request's next turn. `currentActionId` is that of the turn under
   * way, and `lastActionId` that of the last turn that was admitted.
   */
  pendingActionId: string | null;
  currentActionId: string | null;
  lastActionId: string | null;
  recoveryActionId: string | null;
  /** The IDs of the delegated task requests that this one last waited for. */
  childRequestIds: string[];
  waitGeneration: number;
  continuationActionId: string | null;
}

export interface IReport extends IRecord {
  requestId: string;
  actionId: string;
  replyMessageId: string;
  author: IActor;
  provenance: { provider: string; nativeId: string | null; turnId: string | null };
  outcome: IEnvelope['outcome'];
  byteCount: number;
  sha256: string;
}

export interface IReportPage {
  report: IReport;
  text: string;
  offsetBytes: number;
  nextCursor: string | null;
}

/** The structured answer with which an agent ends each turn of a task request. */
export interface IEnvelope {
  requestId: string | null;
  outcome: 'completed' | 'waiting-children' | 'needs-input' | 'paused' | 'failed';
  childRequestIds: string[];
  report: string;
  requiredAuthority: IAuthority | null;
}

/** An agent's current turn on a task request, with what the agent may do in it. */
export interface IInvocation {
  task: ITaskSummary;
  request: IWorkRequest;
  agentId: string;
  actionId: string;
  grant: IGrant | null;
  /** What the agent may do in this turn. */
  permissions: IPermissions;
  /** Why the agent's tool calls are refused, if they are. */
  blockedReason: IBlockedReason | 'request-ended' | null;
}

export interface IAgentIdentity {
  identity: {
    agentId: string;
    name: string;
    provider: string;
    nativeId: string | null;
    runtimeEpoch: string;
    workspaceRoot: string;
    tasks: ITaskSummary[];
    nextCursor: string | null;
    /**
     * The task of the task request that the agent is working on. Without one, it is the task that the caller named, or
     * else the agent's only task.
     */
    selectedTask: ITaskSummary | null;
    membership: IMemberSummary | null;
    permissions: IPermissions | null;
    invocation: {
      requestId: string;
      actionId: string;
      summary: string;
      blockedReason: IInvocation['blockedReason'];
    } | null;
  };
  pending: IPendingCounts | null;
  waiting: { data: { requestId: string; waitGeneration: number; childCount: number }[]; hasMore: boolean };
}

/** The receipt of a change. Sending the same command with the same ID returns it again. */
export interface IOperation<Result = unknown> {
  id: string;
  taskId: string;
  actor: IActor;
  commandKind: string;
  digest: string;
  result: Result;
  createdAt: number;
}

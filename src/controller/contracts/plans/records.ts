import type { IPage } from '../primitives.ts';
import type { IThreadState } from '../threads/threads.ts';
import type {
  IActionPlanContext,
  IOperatorEvent,
  IPlanCheck,
  IPlanCheckpoint,
  IPlanRevision,
  IPlanState,
  IProgress,
} from './values.ts';

// The types of the records that plan commands return.

export type IPlanFileName = 'plan.md' | 'milestones.md' | 'coordination.json';

export interface IPlanProblem {
  file: IPlanFileName;
  /** The line's number, from 1. */
  line: number;
  message: string;
}

/** A reason why work on a plan may not go on. */
export interface IPlanBlocker {
  reason:
    | 'invalid'
    | 'write-pending'
    | 'revising'
    | 'contract-changed'
    | 'nonconforming'
    | 'plan-unapproved'
    | 'stale-binding'
    | 'not-finalized'
    | 'sequence-unapproved'
    | 'done-without-evidence'
    | 'completed'
    | 'revoked'
    | 'superseded'
    | 'restarted'
    | 'not-authorized'
    | 'stale-revision';
  message: string;
}

export interface IMilestone {
  /** The milestone's ID. Null until the plan is finalized, which gives it one. */
  id: string | null;
  ordinal: number;
  title: string;
  /** The status that the milestone's status line shows, or null if that line cannot be read. */
  status: IProgress | null;
  /** Whether the milestone is marked done, and has evidence. */
  isCompleted: boolean;
  /** Whether the milestone or `plan.md` has been reworded since the milestone was completed. */
  isChangedSinceCompletion: boolean;
  /**
   * Whether the milestone has evidence but is no longer marked done. Finalizing the plan or starting the milestone in
   * that state discards its completion.
   */
  isUnmarked: boolean;
  line: number;
  digest: string;
  /** The milestone's requirements. */
  text: string;
}

export interface IPlanThread {
  threadId: string;
  name: string;
  state: IThreadState;
  plan: IActionPlanContext;
}

export interface IPlanAuthorization {
  id: string;
  mode: string;
  milestoneIds: string[];
  revision: IPlanRevision;
  isActive: boolean;
  /**
   * Why the authorization ended. `interruptedActionIds` are the turns that were cut short, which may have left changes
   * behind.
   */
  closure: (IPlanBlocker & { interruptedActionIds: string[] }) | null;
}

export interface IPlanRevising {
  revisionId: string;
  invocationId: string;
  skill: string;
  /**
   * How far the revising of the plan has got. An agent may edit the plan only in `editing`. `blocked` means that one of
   * the plan's threads is not known to have stopped, and `expired` that the controller has restarted.
   */
  lease: 'stopping' | 'editing' | 'blocked' | 'expired';
  /** Why `lease` is `blocked`. */
  detail: string | null;
  checkpoint: IPlanCheckpoint;
}

/**
 * An approval or a completion that is in the plan's `coordination.json` but not in the ledger. Agents and Git can write
 * that file, so its author is unverified, and it counts only once a person accepts it.
 */
export type IPlanClaim = { event: IOperatorEvent } & (
  | { kind: 'approve-plan' | 'approve-sequence' }
  | { kind: 'complete'; milestoneId: string | null; checks: IPlanCheck[] }
);

/** How `coordination.json` differs from the ledger. The ledger alone decides. */
export interface IPlanDisagreement {
  message: string;
  /** The SHA-256 of the file's exact bytes, or null if it is missing. */
  sha256: string | null;
  /** The decisions that `record-accept` would adopt. While there are any, the controller does not write the file. */
  claims: IPlanClaim[];
}

export interface IPlanStatus {
  directory: string;
  planId: string | null;
  title: string | null;
  state: IPlanState;
  /**
   * The plan's current revision. Null only in the result of a change that is allowed while the plan's files are
   * unreadable.
   */
  revision: IPlanRevision | null;
  /** The SHA-256 of each file's exact bytes. */
  hashes: { plan: string | null; milestones: string | null };
  /** The approvals that are valid for the files as they now are. */
  approvals: { plan: IOperatorEvent | null; sequence: IOperatorEvent | null };
  finalization: { event: IOperatorEvent; revision: IPlanRevision; sha256: string | null; isCurrent: boolean } | null;
  skillsBinding: 'none' | 'current' | 'stale';
  blockers: IPlanBlocker[];
  problems: IPlanProblem[];
  disagreement: IPlanDisagreement | null;
  milestoneCount: number;
  completedCount: number;
  nextMilestoneId: string | null;
  /** The latest authorization. */
  authorization: IPlanAuthorization | null;
  revising: IPlanRevising | null;
  /** The recorded completions of milestones that are no longer in `milestones.md`. */
  unmatchedEvidence: { milestoneId: string; completionId: string }[];
  /** The ID of a change to the plan whose files may be only partly written. Null if there is none. */
  pendingActionId: string | null;
  /** The latest threads that are bound to the plan. */
  threads: IPlanThread[];
}

/** The texts of a plan's documents, with line feeds and no BOM. */
export interface IPlanTexts {
  plan: string | null;
  milestones: string | null;
}

export interface IPlanResults {
  status: { status: IPlanStatus };
  registered: { status: IPlanStatus };
  /** `content` is the whole of `milestones.md`, to show before its approval. */
  finalized: { status: IPlanStatus; content: string | null };
  milestones: IPage<IMilestone> & { revision: IPlanRevision };
  review: { status: IPlanStatus; current: IPlanTexts; approved: IPlanTexts };
  'execution-check': { isAllowed: boolean; blocker: IPlanBlocker | null };
}

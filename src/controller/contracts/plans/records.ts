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

// What plan commands return.

export type IPlanFileName = 'plan.md' | 'milestones.md' | 'coordination.json';

export interface IPlanProblem {
  file: IPlanFileName;
  /** From 1. */
  line: number;
  message: string;
}

/** Why work may not go on. */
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
  /** Null until it is given one. */
  id: string | null;
  ordinal: number;
  title: string;
  /** Its marker, or null if that cannot be read. */
  status: IProgress | null;
  /** Marked done, with evidence. */
  isCompleted: boolean;
  /** Completed, and it or `plan.md` has been reworded since. */
  isChangedSinceCompletion: boolean;
  /** It has evidence, and is not marked done. Finalizing or starting it so discards its credit. */
  isUnmarked: boolean;
  line: number;
  digest: string;
  /** Its requirements. */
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
  /** Why it ended. `interruptedActionIds` are the turns that were cut short, which may have left changes behind. */
  closure: (IPlanBlocker & { interruptedActionIds: string[] }) | null;
}

export interface IPlanRevising {
  revisionId: string;
  invocationId: string;
  skill: string;
  /** Only `editing` admits a planning thread. `blocked`: a thread is not proved stopped. `expired`: after a restart. */
  lease: 'stopping' | 'editing' | 'blocked' | 'expired';
  /** Why it is blocked. */
  detail: string | null;
  checkpoint: IPlanCheckpoint;
}

/** A decision that `coordination.json` has and this ledger lacks. Anyone may have written it, under any name. */
export type IPlanClaim = { event: IOperatorEvent } & (
  | { kind: 'approve-plan' | 'approve-sequence' }
  | { kind: 'complete'; milestoneId: string | null; checks: IPlanCheck[] }
);

/** How `coordination.json` differs from the ledger. The ledger alone decides. */
export interface IPlanDisagreement {
  message: string;
  /** Of the file's exact bytes, or null if it is missing. */
  sha256: string | null;
  /** What `record-accept` would make count. While there are any, the controller does not write the file. */
  claims: IPlanClaim[];
}

export interface IPlanStatus {
  directory: string;
  planId: string | null;
  title: string | null;
  state: IPlanState;
  /** Null only in the answer to a change that works on unreadable files. */
  revision: IPlanRevision | null;
  /** The SHA-256 of each file's exact bytes. */
  hashes: { plan: string | null; milestones: string | null };
  /** Those that hold for the files as they are. */
  approvals: { plan: IOperatorEvent | null; sequence: IOperatorEvent | null };
  finalization: { event: IOperatorEvent; revision: IPlanRevision; sha256: string | null; isCurrent: boolean } | null;
  skillsBinding: 'none' | 'current' | 'stale';
  blockers: IPlanBlocker[];
  problems: IPlanProblem[];
  disagreement: IPlanDisagreement | null;
  milestoneCount: number;
  completedCount: number;
  nextMilestoneId: string | null;
  /** The latest. */
  authorization: IPlanAuthorization | null;
  revising: IPlanRevising | null;
  /** Evidence for milestones that have left the sequence. */
  unmatchedEvidence: { milestoneId: string; completionId: string }[];
  /** A change whose files may be only partly written. */
  pendingActionId: string | null;
  /** The latest that are bound to it. */
  threads: IPlanThread[];
}

/** With line feeds, and no BOM. */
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

import type { IErrorBody } from '../../../../shared/base/errors.ts';
import type { IApprovalKind } from '../../../contracts/threads/approvals.ts';
import type { ICompletion, IReceiptSummary, ITurnResult } from '../../../contracts/threads/receipts.ts';
import type { ISessionSettings, ITurnSettings } from '../../../contracts/threads/settings.ts';
import type { INativeLineage } from '../../../contracts/threads/threads.ts';
import type { IPreparedCommand } from './admission.ts';
import type { IKeptItem } from './kept-items.ts';
import type { IModelCost } from './spending.ts';
import type { IAccountMarks } from './threads.ts';

export interface IAcknowledgement {
  nativeId?: string | undefined;
  turnId?: string | undefined;
  /** The settings that the provider confirmed for this turn and later ones. */
  settings?: ITurnSettings | undefined;
  controlState?: IReceiptSummary['controlState'];
  /** The error of a change that was applied although a part of it failed. */
  failure?: IErrorBody | undefined;
  revertedTurnId?: string | undefined;
}

/** The outcome of one action's provider call. */
export type ICallEvidence =
  | ({ kind: 'acknowledged'; actionId: string } & IAcknowledgement)
  | { kind: 'rejected' | 'unconfirmed'; actionId: string; failure: IErrorBody }
  | { kind: 'login-ended'; actionId: string; completion: ICompletion; failure: IErrorBody | null };

/**
 * The reply that a rule gives to an approval. It is recorded in the same commit as the approval, so that no client ever
 * sees that approval pending.
 */
export interface IRuling {
  id: string;
  digest: string;
  command: IPreparedCommand<'reply'>;
  /** What to tell the agent with a refusal. */
  reason?: string | undefined;
}

/**
 * Evidence is a fact that a provider has reported, for the ledger to record. Its `kind` is also journalled as the
 * reason for a change of state.
 */
export type IEvidence =
  | ICallEvidence
  | {
      kind: 'opened';
      actionId: string;
      nativeId: string;
      outlivesRuntime: boolean;
      hasAgentTools: boolean | undefined;
      lineage: INativeLineage | null;
      settings: ISessionSettings;
      account: IAccountMarks;
    }
  | { kind: 'open-failed'; actionId: string; failure: IErrorBody }
  | { kind: 'turn-started'; actionId: string | null; turnId: string }
  | { kind: 'spent'; actionId: string | null; turnId: string; models: IModelCost[] }
  | {
      kind: 'turn-completed';
      actionId: string | null;
      turnId: string;
      result: ITurnResult;
      failure: IErrorBody | null;
      models: IModelCost[];
    }
  | {
      kind: 'approval-requested';
      approvalId: string;
      turnId: string | null;
      originTurnId: string | null;
      approvalKind: IApprovalKind;
      isBlocking: boolean;
      ruling: IRuling | undefined;
    }
  | {
      kind: 'history-read';
      actionId: string;
      /** The turn of the input, or null when the history does not have the input. */
      turnId: string | null;
      outcome: { result: ITurnResult; failure: IErrorBody | null } | null;
      isStopped: boolean;
    }
  | { kind: 'steering'; actionId: string; state: 'waiting' | 'read' }
  | { kind: 'replaced'; nativeId: string }
  | { kind: 'approval-expired'; approvalId: string }
  | { kind: 'permission-mode-changed'; permissionMode: string }
  | { kind: 'unsaved-item'; item: IKeptItem }
  | { kind: 'background-work'; isActive: boolean }
  | { kind: 'closed' | 'provider-lost'; isStopped: boolean; failure: IErrorBody };

export type IEvidenceOf<Kind extends IEvidence['kind']> = Extract<IEvidence, { kind: Kind }>;

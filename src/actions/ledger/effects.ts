import type { IInput } from '../../contracts/actions.ts';
import type { IApprovalResponse } from '../../contracts/approvals.ts';
import type { ISessionRequest } from '../../providers/port.ts';

/** Something to do to a provider. The ledger hands each one out once, and only in a commit that records it as sent. */
export type IEffect = { threadId: string } & (
  | { kind: 'open'; actionId: string; provider: string; request: ISessionRequest }
  | { kind: 'start-turn'; actionId: string; input: IInput }
  | { kind: 'interrupt'; actionId: string; target: { actionId: string } | { turnId: string } }
  | { kind: 'reply'; actionId: string; approvalId: string; response: IApprovalResponse }
  | { kind: 'rename'; actionId: string; name: string }
  | { kind: 'close' }
);

export type IEffectOf<Kind extends IEffect['kind']> = Extract<IEffect, { kind: Kind }>;

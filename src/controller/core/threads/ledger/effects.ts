import type { IActionCommandOf, ISessionControl } from '../../../contracts/threads/actions.ts';
import type { IApprovalResponse } from '../../../contracts/threads/approvals.ts';
import type { IPreparedInput } from '../../../contracts/threads/inputs.ts';
import type { IWorktreeAction } from '../../../contracts/worktrees/delivery.ts';
import type { ISessionRequest } from '../../../providers/port.ts';
import type { IAccountMarks, IPlace } from './threads.ts';

/** A provider call that a thread's open session makes after a commit. */
export type ISessionEffect = { threadId: string } & (
  | { kind: 'start-turn'; actionId: string; input: IPreparedInput; setupRevision: number; isBriefDue: boolean }
  | { kind: 'compact'; actionId: string }
  | { kind: 'steer'; actionId: string; turnId: string; text: string }
  | { kind: 'interrupt'; actionId: string; target: { actionId: string } | { turnId: string } }
  | { kind: 'reply'; actionId: string; approvalId: string; response: IApprovalResponse }
  | {
      kind: 'session-call';
      actionId: string;
      command: ISessionControl | IActionCommandOf<'thread-rename' | 'mcp-login'>;
    }
  | { kind: 'close' }
);

/** The part of a session's request that a thread's record holds. */
export type IStoredRequest = Omit<
  ISessionRequest,
  'env' | 'ownEnvNames' | 'worktreeEnvNames' | 'hiddenPaths' | 'mcpServers' | 'tools'
>;

/** A request to a provider that needs no session. */
export type IProviderRequest =
  | { kind: 'set-archived'; nativeId: string; isArchived: boolean }
  | { kind: 'account-login' | 'account-logout' }
  | { kind: 'account-login-cancel'; loginActionId: string };

/**
 * Work to do after a commit: a call to a provider, or a change to a thread's files. The ledger returns each piece of
 * work only once, from the commit that records its action as sent.
 */
export type IEffect =
  | ISessionEffect
  | {
      kind: 'open';
      threadId: string;
      actionId: string;
      provider: string;
      request: IStoredRequest;
      hidesHistory: boolean;
      place: IPlace;
      account: IAccountMarks | undefined;
      accountName: string | undefined;
      /** For a fork, the thread that it copies. */
      sourceId: string | null;
    }
  | { kind: 'files-call'; threadId: string; actionId: string; command: IFilesCommand; place: IPlace }
  | {
      kind: 'provider-call';
      threadId: string | null;
      actionId: string;
      provider: string;
      request: IProviderRequest;
      account?: string | undefined;
    };

export type IEffectOf<Kind extends IEffect['kind']> = Extract<IEffect, { kind: Kind }>;

export type IFilesCommand = IActionCommandOf<'thread-undo' | 'worktree-merge' | 'worktree-remove'> | IWorktreeAction;

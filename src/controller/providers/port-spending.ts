// How a provider reports what a turn spends, and lets a limit stop it.

import type { ITokenUsage } from '../contracts/threads/receipts.ts';
import type { ICost } from '../contracts/threads/spending.ts';

/** What a turn and its subagents have spent on one model so far. */
export interface IModelSpending {
  model: string | null;
  usage: Omit<ITokenUsage, 'scope'>;
  /** The CLI's own figure, if it has one. */
  cost?: ICost | undefined;
  /** How many model requests that was, if known. Some prices depend on a request's size. */
  requestCount?: number | undefined;
}

export interface ISpendingEvents {
  /**
   * In a session whose request has `isMetered`, call this between a turn's model requests, those of subagents too. Null lets
   * the next request go. Text means that the turn must end without it, and is the reason. It never rejects.
   */
  checkSpending(progress: { turnId: string; spending: IModelSpending[] }): Promise<string | null>;
  /** In any other session, call this after a model request if you can, so that a long turn is counted before it ends. */
  noteSpending(progress: { turnId: string; spending: IModelSpending[] }): void;
}

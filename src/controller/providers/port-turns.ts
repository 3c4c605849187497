// How a provider identifies a turn, and reports its end.

import type { HqError } from '../../shared/base/errors.ts';
import type { ITokenUsage, ITurnState } from '../contracts/threads/receipts.ts';
import type { IModelSpending } from './port-spending.ts';

/** `requestId` is null for a turn that the agent, or another client, started. */
export interface IProviderTurn {
  turnId: string;
  requestId: string | null;
}

export interface IProviderTurnOutcome extends IProviderTurn {
  state: ITurnState;
  /** The whole final message. */
  text: string | null;
  /** The structured output, from a CLI that returns it apart from the text. */
  structuredOutput?: unknown;
  usage?: ITokenUsage | null;
  /** The same tokens by model, from which the turn's cost is computed. */
  spending?: IModelSpending[] | undefined;
  /** Why a turn failed. Its message is shown to callers. */
  error?: HqError;
}

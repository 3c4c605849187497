import type { ICore } from '../../core/index.ts';
import type { IHistoryOperations } from './records.ts';

/** The core, and what history needs of the browser actions. */
export interface IHistoryServices extends ICore<IHistoryOperations> {
  /** The IDs of those inputs that a host recorded as an authenticated operator's. */
  findOperatorInputs(sent: {
    threadId: string;
    inputs: { actionId: string; fingerprint: string }[];
  }): Promise<string[]>;
}

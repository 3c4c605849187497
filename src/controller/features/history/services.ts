import type { ICore } from '../../core/index.ts';
import type { IHistoryOperations } from './records.ts';

/** The services that the history feature uses: the core's, and one look-up in the browser actions. */
export interface IHistoryServices extends ICore<IHistoryOperations> {
  /** Of the given inputs, returns the IDs of those that a host recorded as an authenticated operator's. */
  findOperatorInputs(sent: {
    threadId: string;
    inputs: { actionId: string; fingerprint: string }[];
  }): Promise<string[]>;
}

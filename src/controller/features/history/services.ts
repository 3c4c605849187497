import type { IStore } from '../../core/store/client.ts';
import type { IStoreIdentity } from '../../core/store/protocol.ts';
import type { ILedgerOperations } from '../../core/threads/ledger/operations.ts';
import type { IActionServices } from '../../core/threads/services.ts';
import type { WorktreeFolders } from '../../core/threads/worktree-folders.ts';
import type { ISessionOperations } from './records.ts';

/** What the runtime gives this feature. */
export interface ISessionServices
  extends Pick<
    IActionServices,
    'bus' | 'registry' | 'threadEnvironments' | 'allowedRoots' | 'providerTimeoutMs' | 'log'
  > {
  folders: WorktreeFolders;
  /** The IDs of those inputs that a host recorded as an authenticated operator's. */
  findOperatorInputs(sent: {
    threadId: string;
    inputs: { actionId: string; fingerprint: string }[];
  }): Promise<string[]>;
  store: IStore<ILedgerOperations & ISessionOperations> & IStoreIdentity;
}

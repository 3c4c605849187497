// What the command line needs to administer a hub's database directly, whether or not a hub is serving it.

export type { IDb, IStoreLocation } from '../core/index.ts';
export { backUp, DATABASE_FILE, migrate, restore, Store } from '../core/index.ts';
export { addAccount, listAccounts, resetAccount } from '../features/accounts/index.ts';

// What the command line needs to administer a hub's database directly, whether or not a hub is serving it.

export { backUp, DATABASE_FILE, type IDb, type IStoreLocation, migrate, restore, Store } from '../core/index.ts';
export { addAccount, listAccounts, resetAccount } from '../features/accounts/index.ts';

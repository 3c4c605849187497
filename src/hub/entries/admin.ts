// What the command line needs to administer a hub's database directly, whether or not a hub is serving it.
export { backUp, restore } from '../core/database/backup.ts';
export { migrate } from '../core/database/migrations.ts';
export { DATABASE_FILE } from '../core/database/sqlite.ts';
export { type IStoreLocation, Store } from '../core/database/store.ts';
export type { IDb } from '../core/database/tables.ts';
export { addAccount, listAccounts, resetAccount } from '../features/accounts/operator.ts';

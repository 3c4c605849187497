// What the command line needs to administer a hub's database directly, whether or not a hub is serving it.
export { backUp, restore } from '../core/store/backup.ts';
export { migrate } from '../core/store/migrations.ts';
export { DATABASE_FILE } from '../core/store/sqlite.ts';
export { type IStoreLocation, Store } from '../core/store/store.ts';
export type { IDb } from '../core/store/tables.ts';
export { addAccount, listAccounts, resetAccount } from '../server/operator.ts';

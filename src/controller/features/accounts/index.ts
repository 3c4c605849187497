// Named accounts: adds, lists and removes the folders in which each keeps its own homes of the CLIs.

export { createAccounts } from './accounts.ts';

// Configuration: reads the project's file and the user's, and keeps in the ledger what a person has trusted.

export { Config, type IReceiver, type IWorktreeConfig } from './config.ts';

// What the command line needs to serve a hub.
export type { IChallenge } from '../features/accounts/challenge.ts';
export { startHub } from '../server/start.ts';

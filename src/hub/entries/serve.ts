// What the command line needs to serve a hub.

export type { IChallenge } from '../core/index.ts';
export { startHub } from '../server/index.ts';

// The conversations feature: sessions, who can read them, and writing, reading and deleting their messages. It owns the
// table mentions, and uses the agents feature to open and fail agent requests.

import type { IFeature } from '../../core/index.ts';
import * as append from './append.ts';
import * as deletion from './deletion.ts';
import * as mentions from './mentions.ts';
import * as reads from './reads.ts';
import * as sessions from './sessions.ts';
import * as visibility from './visibility.ts';

export const conversations: IFeature<'conversations'> = {
  handlers: { ...append, ...deletion, ...mentions, ...reads, ...sessions, ...visibility },
};

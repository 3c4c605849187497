// The agents feature: the runtimes that connectors register, and the requests that those claim and answer. It owns the
// tables runtimes and agent_requests.

import type { IFeature } from '../../core/index.ts';
import { pauseUnauthorizedRequests } from './endings.ts';
import * as localTurns from './local-turns.ts';
import * as requests from './requests.ts';
import * as runtimes from './runtimes.ts';

export const agents: IFeature<'agents'> = {
  handlers: { ...localTurns, ...requests, ...runtimes },
  accessChanged: pauseUnauthorizedRequests,
};

export { failUnfinishedRequests } from './endings.ts';
export { openRequest } from './requests.ts';
export { requireOffered } from './runtimes.ts';

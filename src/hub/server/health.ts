// The health probes. They have the shape of a feature, but belong to the server itself.

import { HubError } from '../contracts/index.ts';
import type { IAnswer, ICall, IFeature } from '../core/index.ts';

async function live(): IAnswer<'live'> {
  return { status: 'ok' };
}

async function ready({ hub }: ICall<'ready'>): IAnswer<'ready'> {
  if (!(await hub.store.isReachable())) throw new HubError('unavailable', 'The database is unreachable.');
  return { status: 'ok' };
}

export const health: IFeature<'health'> = { handlers: { live, ready } };

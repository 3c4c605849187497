// The one list of the hub's features.

import type { IHubFeatureName } from '../contracts/index.ts';
import type { IAccessHook, IExpiringTable, IFeature } from '../core/index.ts';
import { accounts } from '../features/accounts/index.ts';
import { agents } from '../features/agents/index.ts';
import { conversations } from '../features/conversations/index.ts';
import { projects } from '../features/projects/index.ts';
import { health } from './health.ts';

/** A feature that has routes in `ROUTES_BY_FEATURE` and is missing here is a type error. */
export const FEATURES: { [Name in IHubFeatureName]: IFeature<Name> } = {
  health,
  accounts,
  projects,
  conversations,
  agents,
};

export const ACCESS_HOOKS: readonly IAccessHook[] = Object.values(FEATURES).flatMap(
  ({ accessChanged }) => accessChanged ?? [],
);

export const EXPIRING_TABLES: readonly IExpiringTable[] = Object.values(FEATURES).flatMap(
  ({ expiringTables }) => expiringTables ?? [],
);

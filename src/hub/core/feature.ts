// The interface between a hub feature and the server: the feature's handlers and hooks.

import type { IHubFeatureName, IHubRouteName, IHubRouteNameOf } from '../contracts/index.ts';
import type { IAnswer, ICall } from './call.ts';
import type { IExpiringTable } from './database/expiry.ts';
import type { IAccessHook } from './hub.ts';

/** The handler of a route. It refuses a request by throwing a `HubError`. */
export type IHandler<Name extends IHubRouteName> = (call: ICall<Name>) => IAnswer<Name>;

/**
 * A feature of the hub, named as in `ROUTES_BY_FEATURE`.
 *
 * @example
 * export const agents: IFeature<'agents'> = { handlers: { ...runtimes, ...requests }, accessChanged: pauseUnauthorizedRequests };
 */
export interface IFeature<Feature extends IHubFeatureName> {
  /** A handler for each of the feature's routes, under the route's name. The server ignores any other key. */
  handlers: { [Name in IHubRouteNameOf<Feature>]: IHandler<Name> };
  accessChanged?: IAccessHook;
  /** The feature's tables whose rows the server deletes once their `expires_at` has passed. */
  expiringTables?: readonly IExpiringTable[];
}

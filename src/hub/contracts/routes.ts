// The list of every HTTP route. The server, the client's types, the reference page and the OpenAPI document follow it.

import type { z } from 'zod';
import { ACCOUNT_ROUTES } from './accounts.ts';
import { AGENT_ROUTES } from './agents.ts';
import { CONVERSATION_ROUTES } from './conversations.ts';
import { HEALTH_ROUTES } from './health.ts';
import { PROJECT_ROUTES } from './projects.ts';
import type { IHubRoute } from './route.ts';

/** Each feature's routes, by the name of the feature. Route names are unique across all of them. */
export const ROUTES_BY_FEATURE = {
  health: HEALTH_ROUTES,
  accounts: ACCOUNT_ROUTES,
  projects: PROJECT_ROUTES,
  conversations: CONVERSATION_ROUTES,
  agents: AGENT_ROUTES,
} as const;

export type IHubFeatureName = keyof typeof ROUTES_BY_FEATURE;

type IRoutesOf<Feature extends IHubFeatureName> = (typeof ROUTES_BY_FEATURE)[Feature];

/** Turns `A | B` into `A & B`. */
type IIntersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;

type IAllRoutes = IIntersection<IRoutesOf<IHubFeatureName>>;

export type IHubRouteName = keyof IAllRoutes;

/** The names of one feature's routes. */
export type IHubRouteNameOf<Feature extends IHubFeatureName> = keyof IRoutesOf<Feature> & IHubRouteName;

/** Every route, by its name. */
export const HUB_ROUTES: IAllRoutes = Object.assign({}, ...Object.values(ROUTES_BY_FEATURE));

type IParamNames<Path extends string> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer More}`
    ? Name | IParamNames<More>
    : Rest
  : never;

/** A schema without fields is typed as `Record<string, never>`, which would rule out the path's parameters. */
type IWithParams<Name extends IHubRouteName, Fields> = Record<IParamNames<IAllRoutes[Name]['path']>, string> &
  (string extends keyof Fields ? unknown : Fields);

/** What a caller gives for a route: its fields, and the parameters of its path. */
export type IHubFields<Name extends IHubRouteName> = IWithParams<Name, z.input<IAllRoutes[Name]['input']>>;

/** What a route's handler gets: the validated fields with their defaults, and the parameters of the path. */
export type IHubInput<Name extends IHubRouteName> = IWithParams<Name, z.output<IAllRoutes[Name]['input']>>;

/** What a route answers with under `data`. It is undefined for a 204. */
export type IHubResult<Name extends IHubRouteName> = z.output<IAllRoutes[Name]['result']>;

export type IHubEndpoints = Record<IHubRouteName, Pick<IHubRoute, 'method' | 'path'>>;

/** Each route's method and path, as plain data. The client inlines this when it is bundled, and so needs no zod. */
export function listEndpoints(): IHubEndpoints {
  const entries = Object.entries(HUB_ROUTES).map(([name, { method, path }]) => [name, { method, path }]);
  return Object.fromEntries(entries);
}

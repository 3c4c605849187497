// The shape of a route declaration. Each feature's contract file is a record of these, keyed by the route's name.

import { z } from 'zod';

/**
 * Which kind of caller a route accepts. The caller's role in a project is checked by the handler.
 *
 * - `public`: anyone.
 * - `visitor`: one of the hub's own pages, signed in or not.
 * - `account`: a signed-in browser or a paired device.
 * - `browser`: only a signed-in browser, by its cookie.
 * - `device`: only a paired device, by its bearer token.
 */
export type IHubAccess = 'public' | 'visitor' | 'account' | 'browser' | 'device';

export interface IHubRoute {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Such as `/v1/projects/:project_id`. Its parameters are added to the handler's input. */
  path: string;
  access: IHubAccess;
  /** One line for the reference page and the OpenAPI document. */
  summary: string;
  /**
   * The JSON body or, for a GET, the query. Receipts store a hash of the parsed input, so reordering the fields of a
   * route that takes an idempotency key makes earlier writes look like conflicts.
   */
  input: z.ZodType<object>;
  /** What a successful response has under `data`. `NO_CONTENT` makes the response an empty 204. */
  result: z.ZodType;
  /** The status of a successful response with a body. The default is 200. */
  status?: 201 | 202;
  /** The largest body that the route accepts. The default is `HUB_LIMITS.bodyBytes`. */
  bodyBytes?: number;
}

export type IHubRoutes = Record<string, IHubRoute>;

/** The `input` of a route that takes no fields. */
export const NO_FIELDS = z.strictObject({});

/** The `result` of a route that answers with an empty 204. */
export const NO_CONTENT = z.undefined();

export function successStatus({ result, status }: IHubRoute): number {
  return result === NO_CONTENT ? 204 : (status ?? 200);
}

import { type IQuery, useQuery } from '../../../shared/ui/query.ts';
import { isHubError } from '../../contracts/errors.ts';
import type { IHubFields, IHubResult, IHubRouteName } from '../../contracts/index.ts';
import { api, LISTS_TOPIC } from './api.ts';

/** Reads a route, and keeps the result up to date. The value is null if the thing is gone, or hidden from the user. */
export function useRead<Name extends IHubRouteName>(
  name: Name,
  fields: IHubFields<Name>,
): IQuery<IHubResult<Name> | null> {
  const load = (): Promise<IHubResult<Name> | null> =>
    api(name, fields).catch((error: unknown): null => {
      if (isHubError(error, 'not_found', 'forbidden')) return null;
      throw error;
    });
  return useQuery(`${name} ${JSON.stringify(fields)}`, load, { topics: [LISTS_TOPIC] });
}

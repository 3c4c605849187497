import { type IQuery, useQuery } from '../../../shared/ui/query.ts';
import type { ITopic } from './connection.ts';

/** Loads for each `key`, and again after each reconnection and whenever one of the topics changes. */
export function useControllerQuery<Value>(key: string, load: () => Promise<Value>, ...topics: ITopic[]): IQuery<Value> {
  return useQuery(key, load, { topics: ['sync', ...topics] });
}

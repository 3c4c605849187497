import { useEffect } from 'preact/hooks';
import { type IQuery, useReading, useRedraw } from '../../../shared/ui/hooks.ts';
import { connection, type ITopic } from './connection.ts';

/** Draws again whenever one of the topics changes. */
export function useTopics(...topics: ITopic[]): void {
  const redraw = useRedraw();
  useEffect(() => {
    redraw();
    return connection.listen(topics, redraw);
  }, [topics.join()]);
}

/** Reads from the controller for each `key`, and again when a topic changes. */
export function useQuery<Value>(key: string, load: () => Promise<Value>, ...topics: ITopic[]): IQuery<Value> {
  return useReading(key, load, (reload) => connection.listen(['sync', ...topics], reload));
}

import { useEffect, useRef } from 'preact/hooks';
import { ignore } from '../../../shared/base/async.ts';
import { type IQuery, useQuery } from '../../../shared/ui/query.ts';
import { connection } from './connection.ts';
import { type ITopic, useProject } from './project.ts';

/** Loads for each `key`, and again after each reconnection and whenever one of the project's topics changes. */
export function useControllerQuery<Value>(key: string, load: () => Promise<Value>, ...topics: ITopic[]): IQuery<Value> {
  const { id } = useProject();
  return useQuery(`${id} ${key}`, load, { topics: ['sync', ...topics].map((topic) => `${id} ${topic}`) });
}

/**
 * Looks again every `ms` for what no event announces, such as what another program writes in a CLI's history. It rests while the
 * page is hidden or the controller is out of reach, and one look never overlaps the last. Null turns it off.
 */
export function usePolling(look: () => unknown, ms: number | null): void {
  const project = useProject();
  const latest = useRef(look);
  latest.current = look;
  useEffect(() => {
    if (ms === null) return undefined;
    let isLooking = false;
    const timer = setInterval(async (): Promise<void> => {
      if (isLooking || document.hidden || connection.state !== 'live' || project.view.state !== 'running') return;
      isLooking = true;
      await Promise.resolve(latest.current()).catch(ignore);
      isLooking = false;
    }, ms);
    return (): void => clearInterval(timer);
  }, [ms, project]);
}

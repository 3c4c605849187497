import type { IHandlers } from '../../contracts/commands.ts';
import type { SESSION_COMMANDS } from '../../contracts/history/commands.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { Cursors } from './cursor.ts';
import type { SessionDirectory } from './directory.ts';
import { listBoundedSessions, listEvidence } from './evidence.ts';
import { HeldPage } from './held-page.ts';
import { readImage } from './images.ts';
import { describeItem, listItems, readDetail, readText } from './items.ts';
import { listSessions } from './listing.ts';
import type { Observation } from './observation.ts';
import { type IRoutes, Search } from './search.ts';

/** Builds the handlers of the requests that read sessions and their history. */
export function historyHandlers(
  directory: SessionDirectory,
  observation: Observation,
): Pick<IHandlers, keyof typeof SESSION_COMMANDS> {
  const searches = new Set<Search>();
  const routes: IRoutes = new Map();
  const held = new HeldPage();
  return {
    threads: (request) => listSessions(directory, request, request.limit ?? LIMITS.defaultPageSize),
    thread: (request) => directory.summary(request),
    turns: async (request) => {
      const cursors = new Cursors<string>(request);
      const found = await directory.findReadable(request);
      const { stored, isSaved } = found;
      if (!isSaved) return { data: [], nextCursor: null };
      const page = { limit: request.limit ?? LIMITS.defaultPageSize, cursor: cursors.position };
      const { data, nextCursor } = await directory.askAbout(found, (history, signal) =>
        history.listTurns(stored, page, signal),
      );
      return { data, nextCursor: cursors.at(nextCursor) };
    },
    items: (request) => listItems(directory, request),
    'item-detail': (request) => describeItem(directory, request),
    'item-text': async (request) => ({ text: await readText(directory, request) }),
    'item-image': async (request) => {
      const detail = await readDetail(directory, await directory.findReadable(request), request);
      return readImage(detail?.images[request.index]);
    },
    sessions: (request) => listBoundedSessions(directory, request),
    'session-evidence': (request) => listEvidence(directory, held, request),
    'history-search': (request, signal) => {
      const search = new Search(directory, routes, request, signal);
      searches.add(search);
      return search.run().finally(() => searches.delete(search));
    },
    'history-progress': async () => ({
      indexing: (await directory.services.registry.created()).flatMap(
        ([provider, { history }]) => history?.progress?.().map((each) => ({ provider, ...each })) ?? [],
      ),
      searches: [...searches].map(({ progress }) => ({ ...progress })),
    }),
    'session-states': (request) => directory.services.store.call('listTransitions', request),
    'active-sessions': ({ includeIdle = false }) => directory.active(includeIdle),
    'unstarted-threads': (request) => directory.unstarted(request),
    'observation-pace': async ({ pace }) => {
      await observation.setPace(pace);
      return { pace };
    },
  };
}

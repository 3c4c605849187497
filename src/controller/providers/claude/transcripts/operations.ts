import type { IErrorBody } from '../../../../shared/base/errors.ts';
import type { IHistoryTurn, IIndexProgress } from '../../../contracts/history/history.ts';
import type { IPage } from '../../../contracts/primitives.ts';
import type {
  IHistoryPageRequest,
  IInputQuery,
  IItemAddress,
  IItemQuery,
  ISessionAddress,
  ISessionQuery,
  IStoredDetail,
  IStoredHit,
  IStoredItem,
  IStoredSession,
} from '../../port-history.ts';
import { readDetail } from './detail.ts';
import type { Library } from './library.ts';
import { traceInput } from './trace.ts';

/** The operations that the transcript worker offers. */
export interface ITranscriptOperations {
  listSessions(query: ISessionQuery): Promise<IPage<IStoredSession>>;
  readSession(nativeId: string, roots: readonly string[]): Promise<IStoredSession | null>;
  listTurns(session: ISessionAddress, page: IHistoryPageRequest): Promise<IPage<IHistoryTurn>>;
  listItems(session: ISessionAddress, query: IItemQuery): Promise<IPage<IStoredItem>>;
  readItem(session: ISessionAddress, item: IItemAddress): Promise<IStoredDetail | null>;
  search(session: ISessionAddress, query: IHistoryPageRequest & { text: string }): Promise<IPage<IStoredHit>>;
  traceInput(session: ISessionAddress, query: IInputQuery): Promise<ReturnType<typeof traceInput>>;
}

export interface IWorkerSetup {
  projects: string;
  cacheDirectory: string;
  budgetMs: number;
  /** The index was found damaged, and is to be made afresh. */
  isIndexDiscarded: boolean;
}

export type IWorkerRequest = { id: number; name: keyof ITranscriptOperations; args: unknown[] } | 'close';

export type IWorkerMessage =
  | { id: number; output: unknown }
  | { id: number; error: IErrorBody; cause: string | undefined; isCorruption: boolean }
  | { nativeId: string; bytes: Pick<IIndexProgress, 'indexedBytes' | 'totalBytes'> | null };

export function operationsOf(library: Library): ITranscriptOperations {
  return {
    listSessions: (query) => library.discovery.list(query),
    readSession: async (nativeId, roots) => (await library.discovery.find(nativeId, roots))?.session ?? null,
    listTurns: (session, page) => library.read(session, (transcript) => transcript.listTurns(page)),
    listItems: (session, query) => library.read(session, (transcript) => transcript.listItems(query)),
    readItem: (session, item) => library.read(session, (transcript) => readDetail(transcript, item)),
    search: (session, query) => library.read(session, (transcript) => transcript.search(query)),
    traceInput: (session, query) => library.read(session, (transcript) => traceInput(transcript, query)),
  };
}

import type {
  IHistoryItem,
  IHistoryTurn,
  IIndexProgress,
  IItemDetail,
  ISearchHit,
} from '../contracts/history/history.ts';
import type { ITerminal } from '../contracts/history/sessions.ts';
import type { IPage } from '../contracts/primitives.ts';
import type { IItemKind } from '../contracts/threads/items.ts';
import type { INativeLineage, ISessionState } from '../contracts/threads/threads.ts';
import type { IProviderContext } from './port-context.ts';
import type { IProviderTurnOutcome } from './port-turns.ts';

// The interfaces through which a provider reads sessions that it need not have open: their saved history, and which
// other clients have them open.

export interface IStoredSession {
  nativeId: string;
  /** The canonical path of the folder in which the session was started. */
  workspaceRoot: string;
  name: string | null;
  preview: string | null;
  /** The state to report for the session while no observer has seen it. */
  state: ISessionState;
  /** False for a session whose history is there, and cannot be read. */
  isReadable: boolean;
  lineage: INativeLineage | null;
  createdAt: number | null;
  updatedAt: number;
}

export type ISessionAddress = Pick<IStoredSession, 'nativeId' | 'workspaceRoot'>;

export interface IStoredItem extends Omit<IHistoryItem, 'provenance'> {
  nativeType: string;
  /** Whether the CLI saved only a part of the item. */
  isPreview: boolean;
  /** For a user's message: the ID that it was sent under, and the SHA-256 of its text without attachments. Where it has any, that text too. */
  input: { id: string | null; sha256: string; text?: string } | null;
  /**
   * The IDs of the turn's saved items. Set only on the last item of a turn whose saved IDs may differ from its live
   * ones.
   */
  turnItemIds?: readonly string[] | undefined;
}

/** Where an image's bytes are: inline as Base64, or in a local file. Null for an image that is somewhere else. */
export type IImageSource = { data: string } | { path: string } | null;

/** An item's whole detail. Do not shorten anything in it: the controller does that. */
export interface IStoredDetail extends Pick<IItemDetail, 'files'> {
  item: IStoredItem;
  command: Omit<NonNullable<IItemDetail['command']>, 'isOutputStartCut'> | null;
  tool: Omit<NonNullable<IItemDetail['tool']>, 'isResultStartCut'> | null;
  images: IImageSource[];
}

export type IStoredHit = Pick<ISearchHit, 'turnId' | 'nativeItemId' | 'kind' | 'excerpt' | 'createdAt'>;

/**
 * A request for one page of history. `cursor` is a `nextCursor` that the provider gave, of up to 300 characters. A page
 * may be short, or empty.
 */
export interface IHistoryPageRequest {
  limit: number;
  cursor: string | undefined;
}

export interface ISessionQuery extends IHistoryPageRequest {
  /** Canonical paths. A session counts when it was started in one of these folders, or under it. */
  roots: readonly string[];
  search: string | undefined;
}

export interface IItemQuery extends IHistoryPageRequest {
  turnId: string | undefined;
  kinds: readonly IItemKind[] | undefined;
  /** The length to which each item's text may be cut. Null for whole texts. */
  textLimit: number | null;
  isOldestFirst: boolean;
}

export interface IItemAddress {
  turnId: string;
  nativeItemId: string;
}

export interface IInputQuery {
  /** The `requestId` with which the input was sent. */
  inputId: string;
  /** The ID of the input's turn, if the agent acknowledged the input. */
  turnId: string | null;
  isSteering: boolean;
  /** The `requestId`s of the steering that was sent to the input's turn, in order. */
  steerIds: string[];
  /** The input was not sent before this time, so older history can be skipped. */
  notBefore: number;
}

export type IIndexedBytes = Pick<IIndexProgress, 'indexedBytes' | 'totalBytes'>;

export interface IInputTrace {
  turnId: string;
  /** How the input's turn ended. Null unless the history shows that it ended. */
  outcome: Omit<IProviderTurnOutcome, 'turnId' | 'requestId'> | null;
}

/**
 * A provider's saved history. No read may resume a session or call a model. A stale cursor throws
 * `JG_AGENT_HQ_CURSOR_INVALID`.
 */
export interface IProviderHistory {
  /**
   * Set it if the other reads need only a session's address, and not the result of `readSession`. That call is then
   * skipped for a session of one of our threads.
   */
  readonly needsOnlyAddress?: boolean;
  /** A page of sessions, with the latest activity first. */
  listSessions(query: ISessionQuery, signal: AbortSignal): Promise<IPage<IStoredSession>>;
  /**
   * Reads one session. Null unless it is saved, and was started under one of the roots. The other reads are given what
   * this returned.
   */
  readSession(nativeId: string, roots: readonly string[], signal: AbortSignal): Promise<IStoredSession | null>;
  listTurns(session: ISessionAddress, page: IHistoryPageRequest, signal: AbortSignal): Promise<IPage<IHistoryTurn>>;
  listItems(session: ISessionAddress, query: IItemQuery, signal: AbortSignal): Promise<IPage<IStoredItem>>;
  readItem(session: ISessionAddress, item: IItemAddress, signal: AbortSignal): Promise<IStoredDetail | null>;
  /** Searches a session, newest item first. There is one hit for each item that holds the text, in any letter case. */
  search?(
    session: ISessionAddress,
    query: IHistoryPageRequest & { text: string },
    signal: AbortSignal,
  ): Promise<IPage<IStoredHit>>;
  /** Finds an input by its ID, never by its text. Null means not found, which does not prove that it never arrived. */
  findInput?(session: ISessionAddress, query: IInputQuery, signal: AbortSignal): Promise<IInputTrace | null>;
  /**
   * Receives the test for whether an input's ID is that of one of our actions. Such an input's text is to be shown
   * exactly as it was sent.
   */
  useLedger?(isOwnInput: (inputId: string) => Promise<boolean>): void;
  progress?(): Omit<IIndexProgress, 'provider'>[];
}

/** A session that some other client has open. */
export interface IObservedSession {
  nativeId: string;
  /** The canonical path of the session's folder. */
  workspaceRoot: string;
  state: ISessionState;
  terminal: ITerminal | null;
}

export interface IObserverContext extends Pick<IProviderContext, 'env' | 'log' | 'timeoutMs'> {
  /**
   * Call it with all the sessions that are open now, whenever that may have changed. Null says that they can no longer
   * be observed.
   */
  report(sessions: IObservedSession[] | null): void;
}

/** Watches for the sessions of other clients. It starts none, and sends nothing to any. */
export interface ISessionObserver {
  /** Resolves once what has been reported is at most this old, or could not be renewed. It never rejects. */
  refresh(maxAgeMs: number): Promise<void>;
  close(): Promise<void>;
}

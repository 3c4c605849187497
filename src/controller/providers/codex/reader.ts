import { HqError } from '../../../shared/base/errors.ts';
import { keepRecent } from '../../../shared/base/recent.ts';
import { FrameError } from '../../../shared/node/json-lines.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { CodexConnection } from './connection.ts';
import { type IList, type IPageSource, readNativePage } from './lists.ts';

/** The page size for each further attempt after a reply was too large. Two inputs of the largest size fit in one reply. */
const SMALLER_PAGES = [2, 1, 1];
const KEPT_PAGE_SIZES = 64;

type IUse<Value> = (connection: CodexConnection) => Promise<Value>;

/**
 * Lends a connection for a read. With a thread's ID, it may be the connection that runs that thread, so the reply must
 * be small. With null, it is a connection that runs no thread.
 */
export type IReach = <Value>(threadId: string | null, use: IUse<Value>) => Promise<Value>;

/** Whether a connection ended because a message passed the size limit, on a pipe or on the daemon's socket. */
function isOverflow(error: unknown): boolean {
  if (error instanceof FrameError) return error.problem === 'too-large';
  const { code, cause } = (error ?? {}) as { code?: unknown; cause?: unknown };
  return code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH' || (cause !== undefined && isOverflow(cause));
}

export class ReplyTooLargeError extends HqError {
  constructor() {
    const limit = LIMITS.frameBytes / 2 ** 20;
    super('JG_AGENT_HQ_UNAVAILABLE', `A part of this codex history is larger than ${limit} MiB, and cannot be read.`);
  }
}

/**
 * Reads history on a connection of its own, so that a reply which is too large ends only that connection and no turn.
 */
export class CodexReader {
  readonly #reach: IReach;
  /** The page size for each list that has been too large. */
  readonly #pageSizes = new Map<string, number>();

  constructor(reach: IReach) {
    this.#reach = reach;
  }

  /** Runs a read, and again with a smaller `maxRows` if its reply, or another read's, ended the connection. */
  async use<Value>(
    threadId: string | null,
    read: (connection: CodexConnection, maxRows: number | undefined) => Promise<Value>,
  ): Promise<Value> {
    for (const maxRows of [undefined, ...SMALLER_PAGES]) {
      try {
        return await this.#reach(threadId, (connection) => read(connection, maxRows));
      } catch (error) {
        if (!isOverflow(error)) throw error;
      }
    }
    throw new ReplyTooLargeError();
  }

  /**
   * Returns a source of a list's pages, which asks for fewer rows when a reply is too large. `threadId` chooses the
   * connection, as in `IReach`.
   */
  pages<Row>(list: IList<Row>, threadId: string | null = null): IPageSource<Row> {
    const key = `${list.method} ${JSON.stringify(list.params)}`;
    return (cursor: string | null, limit: number) =>
      this.use(threadId, (connection, maxRows) => {
        const size = Math.min(
          maxRows ?? Number.POSITIVE_INFINITY,
          this.#pageSizes.get(key) ?? Number.POSITIVE_INFINITY,
        );
        if (maxRows) keepRecent(this.#pageSizes, key, size, KEPT_PAGE_SIZES);
        return readNativePage(connection, list, cursor, Math.min(limit, size));
      });
  }
}

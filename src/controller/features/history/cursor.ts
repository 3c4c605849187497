import { HqError } from '../../../shared/base/errors.ts';
import { sha256 } from '../../../shared/node/hash.ts';

/** Ties cursors to one query, so that a position from another is refused. */
export class Cursors<Position> {
  /** The position that the request's own cursor points to. */
  readonly position: Position | undefined;
  readonly #query: string;

  constructor({ cursor, ...query }: { cursor?: string | undefined; [field: string]: unknown }) {
    this.#query = JSON.stringify(Object.entries(query).filter(([, value]) => value !== undefined));
    if (cursor === undefined) return;
    const [seal, body = ''] = cursor.split('.');
    if (seal !== this.#seal(body))
      throw new HqError('JG_AGENT_HQ_CURSOR_INVALID', 'The cursor belongs to another query. Start again without it.');
    try {
      this.position = JSON.parse(Buffer.from(body, 'base64url').toString());
    } catch {
      throw new HqError('JG_AGENT_HQ_CURSOR_INVALID', 'The cursor is damaged. Start again without it.');
    }
  }

  at(position: Position | null): string | null {
    if (position === null) return null;
    const body = Buffer.from(JSON.stringify(position)).toString('base64url');
    return `${this.#seal(body)}.${body}`;
  }

  #seal(body: string): string {
    return sha256(this.#query + body).slice(0, 16);
  }
}

import { cutText } from '../../../shared/base/text.ts';
import { StoredDraft } from '../../../shared/ui/draft.ts';
import { OPENINGS } from '../../contracts/threads/own-prompts.ts';

const QUOTED_CHARACTERS = 200;

export interface IComment {
  id: string;
  path: string;
  /** `old` for a line that the change removed. */
  side: 'old' | 'new';
  line: number;
  /** The line's text when the comment was written. Empty for a reviewer's finding. */
  code: string;
  text: string;
}

export function placeOf({ path, side, line }: IComment): string {
  return `${path}:${line}${side === 'old' ? ' (a removed line)' : ''}`;
}

/** The comments on a thread's diff that have not been sent. They survive a reload. */
export class Comments extends StoredDraft<{ list: IComment[]; actionId: string }> {
  constructor(threadId: string) {
    super(`comments ${threadId}`, { list: [], actionId: crypto.randomUUID() });
  }

  add(comment: Omit<IComment, 'id'>): void {
    this.#replace([...this.content.list, { ...comment, id: crypto.randomUUID() }]);
  }

  edit(id: string, text: string): void {
    this.#replace(this.content.list.map((each) => (each.id === id ? { ...each, text } : each)));
  }

  remove(ids: string[]): void {
    this.#replace(this.content.list.filter(({ id }) => !ids.includes(id)));
  }

  written(): IComment[] {
    return this.content.list.filter(({ text }) => text.trim() !== '');
  }

  /** All the comments as one message to the agent. */
  toMessage(): string {
    const describe = (comment: IComment): string =>
      [
        placeOf(comment),
        comment.code.trim() && `> ${cutText(comment.code.trim(), QUOTED_CHARACTERS)}`,
        comment.text.trim(),
      ]
        .filter(Boolean)
        .join('\n');
    return [OPENINGS.comments, ...this.written().map(describe)].join('\n\n');
  }

  /** The action ID changes with the comments, so sending the same ones twice runs them once. */
  #replace(list: IComment[]): void {
    this.save({ list, actionId: crypto.randomUUID() });
  }
}

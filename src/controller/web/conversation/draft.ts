import { useEffect, useMemo } from 'preact/hooks';
import { ignore } from '../../../shared/base/async.ts';
import { StoredDraft } from '../../../shared/ui/draft.ts';
import { read } from '../state/connection.ts';

export interface IDraftContent {
  /** The ID of the action that will send the draft. It changes only with the content, so sending twice runs once. */
  id: string;
  text: string;
  skill: string;
  model: string;
  effort: string;
  /** The paths of uploaded attachments. */
  files: string[];
}

type IEditable = Omit<IDraftContent, 'id'>;

const BLANK: IEditable = { text: '', skill: '', model: '', effort: '', files: [] };

/** The message that is being written to a thread. */
export class Draft extends StoredDraft<IDraftContent> {
  constructor(threadId: string) {
    super(threadId, { ...BLANK, id: crypto.randomUUID() });
  }

  change(fields: Partial<IEditable>): void {
    this.save({ ...this.content, ...fields, id: crypto.randomUUID() });
  }

  /** Removes what has been sent, and keeps whatever was added while it was being sent. */
  removeSent(sent: IDraftContent): void {
    const { text, files } = this.content;
    this.change({
      ...BLANK,
      text: text.startsWith(sent.text) ? text.slice(sent.text.length) : text,
      files: files.filter((path) => !sent.files.includes(path)),
    });
  }

  append(text: string): void {
    this.change({ text: [this.content.text, text].filter(Boolean).join('\n\n') });
  }
}

export function useDraft(threadId: string): Draft {
  const draft = useMemo(() => new Draft(threadId), [threadId]);
  useEffect(() => {
    const saved = draft.content;
    // The page may have been reloaded after it sent the draft and before the answer came. If the draft's action has a
    // receipt, it was sent, so clear it.
    if (saved.text || saved.skill)
      read({ kind: 'action-receipt', actionId: saved.id }).then(() => draft.removeSent(saved), ignore);
  }, [draft]);
  return draft;
}

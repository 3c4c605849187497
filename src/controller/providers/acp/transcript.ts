import type { IHistoryTurn } from '../../contracts/history/history.ts';
import { blockText } from './content.ts';
import type { IDialect } from './dialects.ts';
import type { IBlock, IUpdate } from './frames.ts';
import { withoutAttachments, withoutNote } from './input.ts';
import { type ISavedNotice, type ISavedTurn, isPromptOf } from './saved-notices.ts';
import { type IEntry, isConversation, TurnItems } from './turn-items.ts';

const MAX_CHARACTERS = 16 * 1024 * 1024;
/** The number of characters that each item counts toward the size limit, in addition to its text. */
const ENTRY_CHARACTERS = 256;

export interface ISavedEntry extends IEntry {
  /** Rises with each new item, and so serves as a cursor. */
  position: number;
  createdAt: number | null;
}

function sizeOf({ text, images = [] }: IEntry): number {
  const imageSizes = images.map((image) => (image && 'data' in image ? image.data.length : 0));
  return imageSizes.reduce((sum, size) => sum + size, text.length + ENTRY_CHARACTERS);
}

/** A conversation in memory. Past its limit, it drops its oldest items. */
export class Transcript {
  readonly turns: Map<string, IHistoryTurn> = new Map();
  readonly #entries = new Map<string, ISavedEntry>();
  #size = 0;
  #count = 0;
  #isCut = false;

  save(entry: IEntry, createdAt: number | null): void {
    const key = `${entry.turnId} ${entry.id}`;
    const known = this.#entries.get(key);
    this.#entries.set(key, {
      ...entry,
      position: known?.position ?? ++this.#count,
      createdAt: known?.createdAt ?? createdAt,
    });
    this.#size += sizeOf(entry) - (known ? sizeOf(known) : 0);
    for (const [oldKey, oldest] of this.#entries) {
      if (this.#size <= MAX_CHARACTERS || this.#entries.size === 1) break;
      this.#entries.delete(oldKey);
      this.#size -= sizeOf(oldest);
      this.#isCut = true;
    }
  }

  /** Oldest first. */
  entries(): ISavedEntry[] {
    const entries = [...this.#entries.values()];
    const [first] = entries;
    if (!this.#isCut || !first) return entries;
    const text = 'Earlier items are left out, since the conversation is too long to hold.';
    return [{ id: 'cut', turnId: first.turnId, kind: 'notice', text, position: 0, createdAt: null }, ...entries];
  }
}

/** Fills a transcript from the updates that `session/load` sends. They mark no turns, so each prompt begins one. */
export class Replay {
  readonly transcript: Transcript = new Transcript();
  readonly #dialect: IDialect;
  readonly #cwd: string;
  #turn: TurnItems | undefined;
  #prompt: { messageId: string | undefined; blocks: IBlock[] } | undefined;
  /** The saved turns that the replay has not reached yet. */
  readonly #savedTurns: ISavedTurn[];
  /** The saved notices of the present turn that the agent has not replayed itself. */
  #missingNotices: ISavedNotice[] = [];

  constructor(dialect: IDialect, cwd: string, savedTurns: readonly ISavedTurn[]) {
    this.#savedTurns = [...savedTurns];
    this.#dialect = dialect;
    this.#cwd = cwd;
  }

  take(given: IUpdate): void {
    const update = this.#withoutNoise(given);
    if (update?.sessionUpdate === 'user_message_chunk') {
      if (update.messageId !== this.#prompt?.messageId) this.#endPrompt();
      this.#prompt ??= { messageId: update.messageId, blocks: [] };
      this.#prompt.blocks.push(update.content);
    } else if (update && isConversation(update)) {
      this.#endPrompt();
      (this.#turn ?? this.#beginTurn()).take(update);
    }
  }

  end(): Transcript {
    this.#endPrompt();
    this.#addDroppedTurns(this.#savedTurns.length);
    this.#endTurn();
    return this.transcript;
  }

  #endTurn(): void {
    this.#turn?.end();
    for (const notice of this.#missingNotices) this.#turn?.add(notice);
  }

  /** Some agents drop a turn that failed from their history, prompt and all. Its notices still say what happened. */
  #addDroppedTurns(count: number): void {
    for (const { notices } of this.#savedTurns.splice(0, count)) if (notices.length > 0) this.#beginTurn(notices);
  }

  #withoutNoise(update: IUpdate): IUpdate | undefined {
    const { replayNoise } = this.#dialect;
    if (update.sessionUpdate !== 'user_message_chunk' && update.sessionUpdate !== 'agent_message_chunk') return update;
    const text = replayNoise && update.content.text?.replace(replayNoise, '');
    if (text === undefined) return update;
    return text === '' ? undefined : { ...update, content: { ...update.content, text } };
  }

  #beginTurn(savedNotices: ISavedNotice[] = []): TurnItems {
    const { transcript } = this;
    const id = `loaded-${transcript.turns.size + 1}`;
    const save = (entry: IEntry): void => {
      this.#missingNotices = this.#missingNotices.filter(
        ({ kind, text }) => kind !== entry.kind || text !== entry.text,
      );
      transcript.save(entry, null);
    };
    this.#endTurn();
    this.#missingNotices = savedNotices;
    transcript.turns.set(id, { id, state: 'unknown', startedAt: null, completedAt: null });
    this.#turn = new TurnItems(id, this.#dialect, this.#cwd, { entry: save });
    return this.#turn;
  }

  #endPrompt(): void {
    const blocks = this.#prompt?.blocks;
    if (!blocks) return;
    this.#prompt = undefined;
    const text = withoutNote(blocks.map(blockText).join(''));
    const images = blocks.flatMap(({ type, data }) => (type === 'image' && data ? { data } : []));
    const index = this.#savedTurns.findIndex((turn) => isPromptOf(turn, text));
    this.#addDroppedTurns(Math.max(index, 0));
    const saved = index === -1 ? undefined : this.#savedTurns.shift();
    const turn = this.#beginTurn(saved?.notices);
    for (const id of saved?.deniedCallIds ?? []) turn.deniedCallIds.add(id);
    turn.add({ kind: 'user-message', text, sentText: withoutAttachments(text), images });
  }
}

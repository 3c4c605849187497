// Agents leave their errors, and often their to-do lists, out of what `session/load` replays. So each turn's notices
// are saved in the provider's cache, and put back when the conversation is loaded. No message is saved.

import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { cutText } from '../../../shared/base/text.ts';
import { ensurePrivateDirectory, unlessMissing } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { IProviderContext } from '../port-context.ts';
import type { IItemContent } from '../stored-items.ts';

const MAX_NOTICES = 16;
const MAX_NOTICE_CHARACTERS = 8000;

const SavedTurnSchema = z.object({
  /**
   * `promptLength` and `promptDigest` identify the turn by the text that ends its prompt, since a replay has no turn
   * IDs. Attachments come before that text.
   */
  promptLength: z.int(),
  promptDigest: z.string(),
  isCompleted: z.boolean(),
  deniedCallIds: z.array(z.string()).optional(),
  notices: z.array(z.object({ kind: z.enum(['notice', 'todo-list']), text: z.string() })),
});
export type ISavedTurn = z.infer<typeof SavedTurnSchema>;

export type ISavedNotice = ISavedTurn['notices'][number];

/** The form in which a notice or a to-do list is saved. Undefined for any other kind of item. */
export function toSavedNotice({ kind, text }: Pick<IItemContent, 'kind' | 'text'>): ISavedNotice | undefined {
  return kind === 'notice' || kind === 'todo-list' ? { kind, text } : undefined;
}

export function identifyPrompt(text: string): Pick<ISavedTurn, 'promptLength' | 'promptDigest'> {
  return { promptLength: text.trim().length, promptDigest: sha256(text.trim()) };
}

export function isPromptOf({ promptLength, promptDigest }: ISavedTurn, loadedText: string): boolean {
  return sha256(loadedText.trim().slice(-promptLength)) === promptDigest;
}

/** Stores the notices in one file for each session, with one line for each turn. */
export class SavedNotices {
  readonly #directory: string;
  readonly #log: IProviderContext['log'];

  constructor({ cacheDirectory, log }: IProviderContext) {
    this.#directory = join(cacheDirectory, 'notices');
    this.#log = log;
  }

  add(sessionId: string, turn: ISavedTurn): void {
    const notices = turn.notices
      .slice(-MAX_NOTICES)
      .map(({ kind, text }) => ({ kind, text: cutText(text, MAX_NOTICE_CHARACTERS) }));
    try {
      ensurePrivateDirectory(this.#directory);
      // The line break comes first, so that a line that a crash cut short spoils no other.
      appendFileSync(this.#pathOf(sessionId), `\n${JSON.stringify({ ...turn, notices })}`, { mode: 0o600 });
    } catch (error) {
      this.#log("A turn's notices could not be saved", error);
    }
  }

  /** A session's saved turns, oldest first. */
  read(sessionId: string): ISavedTurn[] {
    const lines = unlessMissing(() => readFileSync(this.#pathOf(sessionId), 'utf8'))?.split('\n') ?? [];
    return lines.flatMap((line): ISavedTurn[] => {
      try {
        return [SavedTurnSchema.parse(JSON.parse(line))];
      } catch {
        return [];
      }
    });
  }

  #pathOf(sessionId: string): string {
    return join(this.#directory, `${sha256(sessionId)}.jsonl`);
  }
}

// What a person writes to a thread, and what they have sent that the controller has not confirmed yet.

import { effect, type Signal, signal, untracked } from '@preact/signals';
import { Lanes } from '../../../shared/base/async.ts';
import { StoredDraft } from '../../../shared/ui/draft.ts';
import { messageOf } from '../../../shared/ui/hooks.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { baseName } from '../parts/format.ts';
import { connection } from '../state/connection.ts';
import { type Project, useProject } from '../state/project.ts';
import { untilAnswered } from './retrying.ts';
import { upload } from './upload.ts';

export interface IMessageContent {
  text: string;
  skill: string;
  model: string;
  effort: string;
  /** The paths of uploaded attachments. */
  files: string[];
}

/** A message on its way. It keeps its action's ID through any number of attempts and reloads, so it is sent once. */
export interface IOutgoing extends IMessageContent {
  id: string;
  /** The turn that it steers. Null for an input of its own. */
  turnId: string | null;
}

type IDraftContent = IMessageContent & { outbox: IOutgoing[] };

const BLANK: IMessageContent = { text: '', skill: '', model: '', effort: '', files: [] };
/** A phone ends a page that is out of view, and its tab's storage with it. */
const STORAGE = location.protocol === 'https:' ? localStorage : sessionStorage;

export class Draft extends StoredDraft<IDraftContent> {
  /** The files that are being uploaded. */
  readonly uploads: Signal<{ file: File; stop: AbortController }[]> = signal([]);
  /** Why the latest message or files did not go. A new attempt clears it. */
  readonly problems: Signal<string[]> = signal([]);
  readonly #project: Project;
  readonly #threadId: string;
  readonly #queues = new Lanes();
  readonly #stops = new Map<string, AbortController>();

  constructor(project: Project, threadId: string) {
    super(`${project.id} ${threadId}`, { ...BLANK, outbox: [] }, STORAGE);
    this.#project = project;
    this.#threadId = threadId;
    for (const message of this.content.outbox) this.#deliver(message);
  }

  change(fields: Partial<IDraftContent>): void {
    this.save({ ...this.content, ...fields });
  }

  /** Puts an earlier message back, ahead of whatever has been written since. */
  restore({ text = '', files = [], skill, model, effort }: Partial<IMessageContent>): void {
    const now = this.content;
    this.change({
      text: [text, now.text].filter(Boolean).join('\n\n'),
      files: [...new Set([...files, ...now.files])],
      skill: now.skill || skill || '',
      model: now.model || model || '',
      effort: now.effort || effort || '',
    });
  }

  attach(files: File[]): void {
    const room = LIMITS.files - this.content.files.length - this.uploads.value.length;
    this.problems.value = files
      .slice(room)
      .map(({ name }) => `${name} is not attached, since a message has at most ${LIMITS.files} files.`);
    for (const file of files.slice(0, room)) {
      const entry = { file, stop: new AbortController() };
      const { signal: stopped } = entry.stop;
      this.uploads.value = [...this.uploads.value, entry];
      void this.#queues
        .run('uploads', () => upload(this.#project, file, stopped))
        .then(
          (path) => void (!stopped.aborted && this.change({ files: [...this.content.files, path] })),
          (error: unknown) =>
            void (!stopped.aborted && this.#report(`${file.name} is not attached. ${messageOf(error)}`)),
        )
        .finally((): void => {
          this.uploads.value = this.uploads.value.filter((each) => each !== entry);
        });
    }
  }

  /** Sends what is written or, with a turn's ID, steers that turn. Steering takes only text, and leaves the other choices for later. */
  send(turnId: string | null): void {
    const { outbox, ...content } = this.content;
    const text =
      content.text.trim() || content.skill ? content.text : `Attached: ${content.files.map(baseName).join(', ')}`;
    const message = { ...(turnId ? BLANK : content), text, turnId, id: crypto.randomUUID() };
    this.problems.value = [];
    this.change({ ...(turnId ? { text: '' } : BLANK), outbox: [...outbox, message] });
    this.#deliver(message);
    this.#project.wake().catch((error: unknown) => this.#report(messageOf(error)));
  }

  /** Stops trying to send a message. It may have arrived all the same. */
  giveUp(message: IOutgoing): void {
    this.#stops.get(message.id)?.abort();
    this.#forget(message);
    this.restore(message);
    this.#report('That message may have arrived. Look at the conversation before you send it again.');
  }

  #report(problem: string): void {
    this.problems.value = [...this.problems.value, problem];
  }

  #forget({ id }: IOutgoing): void {
    this.#stops.delete(id);
    this.change({ outbox: this.content.outbox.filter((each) => each.id !== id) });
  }

  #deliver(message: IOutgoing): void {
    const stop = new AbortController();
    this.#stops.set(message.id, stop);
    void this.#queues
      .run('messages', () => untilAnswered(() => this.#send(message), stop.signal))
      .catch((error: unknown): void => {
        if (stop.signal.aborted) return;
        this.restore(message);
        this.#report(messageOf(error));
      })
      .finally(() => this.#forget(message));
  }

  async #send({ id, turnId, text, skill, files, model, effort }: IOutgoing): Promise<void> {
    const project = this.#project;
    const threadId = this.#threadId;
    if (turnId !== null) {
      // A failure after this is on the receipt, and the thread shows it with its text.
      await project.read({ kind: 'action', action: { id, command: { kind: 'steer', threadId, turnId, text } } });
      return;
    }
    // Waiting for the turn would open a second subscription beside the page's own.
    const options = { id, files, timeoutMs: 0, model: model || undefined, effort: effort || undefined };
    await (await project.hq.threads.get(threadId)).send(skill ? { skill, arguments: text } : text, options).accepted;
  }
}

/** There is one for each thread, so that an upload or a message goes on while another view is shown. */
const drafts = new Map<string, Draft>();

function draftOf(project: Project, threadId: string): Draft {
  const draft = drafts.get(threadId) ?? new Draft(project, threadId);
  drafts.set(threadId, draft);
  return draft;
}

export function useDraft(threadId: string): Draft {
  return draftOf(useProject(), threadId);
}

/** Sends the messages that an earlier load of the page left unconfirmed, as soon as their projects are known. */
export function resumeOutboxes(): void {
  effect((): void => {
    for (const project of connection.projects)
      for (const key of Object.keys(STORAGE).filter((each) => each.startsWith(`hq-draft ${project.id} `)))
        untracked(() => draftOf(project, key.split(' ')[2] ?? ''));
  });
}

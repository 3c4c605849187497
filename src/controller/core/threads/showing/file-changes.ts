// Works out what an agent's edits would do to the files as they are on disk. An agent's own account of an edit leaves
// out what it overwrites, and where in the file it falls.

import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isInside } from '../../../../shared/node/files.ts';
import type { IFileChange } from '../../../contracts/threads/approvals.ts';
import { diffTexts, editedFile, type IFileDiff, wholeFile } from '../../../providers/diffs.ts';
import type { IProposedEdit } from '../../../providers/proposed-edits.ts';
import { type IFileState, landingOf, readFileState } from './file-state.ts';

type IEditOf<Kind extends IProposedEdit['kind']> = Extract<IProposedEdit, { kind: Kind }>;

/** `after` is the file's new text, where that is known. */
type IEffect = Pick<IFileChange, 'action' | 'notes'> & { diff: IFileDiff; after?: string };

function lineEndsOf(text: string): 'CRLF' | 'LF' | undefined {
  return text.includes('\r\n') ? 'CRLF' : text.includes('\n') ? 'LF' : undefined;
}

function written(before: IFileState, after: string): IEffect {
  if (before.kind === 'missing') return { action: 'create', diff: wholeFile('', after, '+'), notes: [], after };
  if (before.kind === 'other') {
    const notes = [`It replaces ${before.description}.`];
    return { action: 'change', diff: wholeFile('', after, '+'), notes, after };
  }
  const from = lineEndsOf(before.text);
  const to = lineEndsOf(after);
  const notes = [
    ...(from && to && from !== to ? [`Its line ends change from ${from} to ${to}.`] : []),
    ...(before.text === after ? ['Its content stays the same.'] : []),
  ];
  return { action: 'change', diff: diffTexts('', before.text, after), notes, after };
}

/** Compares two texts without their BOM and line ends, since an agent may have read the file without those. */
function isSameText(a: string, b: string): boolean {
  const bare = (text: string): string => text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
  return bare(a) === bare(b);
}

function withLineEndsOf(file: string, text: string): string {
  return lineEndsOf(file) === 'CRLF' ? text.replace(/\r?\n/g, '\r\n') : text;
}

/**
 * Applies a replacement as the agent's CLI would, with the file's own line ends. Undefined when the text to replace is
 * not there.
 */
function replaceIn(text: string, edit: IEditOf<'replace'>): string | undefined {
  const { oldText, newText, isEverywhere, takesLineEnd } = edit;
  const withLineEnd = takesLineEnd && newText === '' && !oldText.endsWith('\n') ? [`${oldText}\n`] : [];
  const found = [...withLineEnd, oldText]
    .flatMap((each) => [withLineEndsOf(text, each), each])
    .find((each) => text.includes(each));
  if (found === undefined) return undefined;
  const replacement = (): string => withLineEndsOf(text, newText);
  return isEverywhere ? text.replaceAll(found, replacement) : text.replace(found, replacement);
}

function replaced(before: IFileState, edit: IEditOf<'replace'>): IEffect {
  if (edit.oldText === '') return written(before, edit.newText);
  const after = before.kind === 'text' ? replaceIn(before.text, edit) : undefined;
  if (after !== undefined) return written(before, after);
  const cause = before.kind === 'other' ? `It is ${before.description}` : 'It does not have this exact text';
  const note = `${cause}, so these are the agent's own lines${edit.isEverywhere ? ', for every place that has them' : ''}.`;
  return { action: 'change', diff: diffTexts('', edit.oldText, edit.newText), notes: [note] };
}

function deleted(before: IFileState): IEffect {
  const notes = before.kind === 'text' ? [] : [`It is ${before.kind === 'other' ? before.description : 'not there'}.`];
  return { action: 'delete', diff: wholeFile('', before.kind === 'text' ? before.text : '', '-'), notes };
}

/** Compares the edits of one request with the files on disk. */
export class FileChanges {
  readonly #workspaceRoot: string;
  readonly #edits: readonly IProposedEdit[];
  /** The state of each file when it was first read, by real path. */
  readonly #first = new Map<string, IFileState>();

  constructor(workspaceRoot: string, edits: readonly IProposedEdit[]) {
    this.#workspaceRoot = workspaceRoot;
    this.#edits = edits;
  }

  /**
   * Reads the files. `identity` changes whenever one of them does, and `describe` computes the diffs, which is the
   * costly part.
   */
  look(): { identity: string; describe(): IFileChange[] } {
    const landings = new Map<string, string>();
    const states = new Map<string, IFileState>();
    for (const edit of this.#edits) {
      for (const path of edit.kind === 'patch' && edit.toPath ? [edit.path, edit.toPath] : [edit.path]) {
        const landing = this.#landingOf(path, edit.kind === 'delete');
        const state = states.get(landing) ?? readFileState(landing);
        landings.set(path, landing);
        states.set(landing, state);
        if (!this.#first.has(landing)) this.#first.set(landing, state);
      }
    }
    const identity = JSON.stringify([...states].map(([landing, state]) => [landing, state.identity]));
    return { identity, describe: () => this.#edits.flatMap((edit) => this.#describe(edit, landings, states)) };
  }

  /** The real path that an edit affects. A deletion removes a link itself, while a write follows it. */
  #landingOf(path: string, isDeletion: boolean): string {
    const whole = isAbsolute(path) ? path : `${this.#workspaceRoot}/${path}`;
    return isDeletion ? join(landingOf(dirname(whole)), basename(whole)) : landingOf(whole);
  }

  #shown(path: string): string {
    const whole = resolve(this.#workspaceRoot, path);
    return (isInside(this.#workspaceRoot, whole) && relative(this.#workspaceRoot, whole)) || whole;
  }

  #effectOf(edit: IProposedEdit, before: IFileState, first: IFileState | undefined): IEffect {
    if (edit.kind === 'write') return written(before, edit.content);
    if (edit.kind === 'delete') return deleted(before);
    if (edit.kind === 'replace') {
      const isWhole = edit.mayBeWhole && first?.kind === 'text' && isSameText(first.text, edit.oldText);
      if (!isWhole) return replaced(before, edit);
      const isAdapted = edit.keepsLineEnds && before.kind === 'text';
      return written(before, isAdapted ? withLineEndsOf(before.text, edit.newText) : edit.newText);
    }
    const notes = first?.identity === before.identity ? [] : ['It has changed since the agent wrote this patch.'];
    return { action: edit.toPath ? 'move' : 'change', diff: editedFile('', edit.hunks), notes };
  }

  /** Describes one edit. It updates `states`, so that a later edit of the same file starts from this one's result. */
  #describe(
    edit: IProposedEdit,
    landings: ReadonlyMap<string, string>,
    states: Map<string, IFileState>,
  ): IFileChange[] {
    const change = (path: string, { action, diff: { diff, added, removed }, notes }: IEffect): IFileChange => ({
      action,
      path: this.#shown(path),
      diff,
      added,
      removed,
      notes: [...placeNotes(path), ...notes],
    });
    const placeNotes = (path: string): string[] => {
      const landing = landings.get(path) ?? path;
      const name = this.#shown(path);
      const place = this.#shown(landing);
      return [
        ...(place === name ? [] : [`${name} leads through a link to ${place}.`]),
        ...(isInside(this.#workspaceRoot, landing) ? [] : [`${place} is outside the workspace.`]),
      ];
    };
    const landing = landings.get(edit.path) ?? '';
    const effect = this.#effectOf(edit, states.get(landing) as IFileState, this.#first.get(landing));
    if (effect.after !== undefined) states.set(landing, { kind: 'text', text: effect.after, identity: '' });
    if (effect.action === 'delete') states.set(landing, { kind: 'missing', identity: '' });
    const main = change(edit.path, effect);
    if (edit.kind !== 'patch' || !edit.toPath) return [main];
    const move = { ...main, toPath: this.#shown(edit.toPath), notes: [...main.notes, ...placeNotes(edit.toPath)] };
    const destination = landings.get(edit.toPath) ?? '';
    const overwritten = states.get(destination) as IFileState;
    if (overwritten.kind === 'missing' || destination === landing) return [move];
    const lost = deleted(overwritten);
    return [move, change(edit.toPath, { ...lost, notes: ['The move overwrites it.', ...lost.notes] })];
  }
}

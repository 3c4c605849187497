import { useEffect, useMemo } from 'preact/hooks';
import { LIMITS } from '../../contracts/limits.ts';
import { read } from '../state/connection.ts';
import { useRedraw } from '../state/hooks.ts';

/** As base64, it fits in a request. */
const PART_BYTES = 2 * 1024 * 1024;

export interface IDraftContent {
  text: string;
  skill: string;
  model: string;
  effort: string;
  /** Paths of uploads. */
  files: string[];
}

const BLANK: IDraftContent = { text: '', skill: '', model: '', effort: '', files: [] };

export interface IDraft extends IDraftContent {
  /** The ID of the action that will send it. It changes only with the content, so sending twice runs once. */
  id: string;
  change(fields: Partial<IDraftContent>): void;
  /** Empties it, unless it has changed since it had this ID. */
  sent(id: string): void;
}

/** What is being written to a thread. It outlasts a reload. */
export function useDraft(threadId: string): IDraft {
  const redraw = useRedraw();
  const draft = useMemo((): IDraft => {
    const key = `hq-draft ${threadId}`;
    const state: IDraft = {
      ...{ ...BLANK, id: crypto.randomUUID(), ...JSON.parse(sessionStorage.getItem(key) ?? '{}') },
      change(fields: Partial<IDraftContent>): void {
        Object.assign(state, fields, { id: crypto.randomUUID() });
        redraw();
        sessionStorage.setItem(key, JSON.stringify(state));
      },
      sent: (id: string): void => void (id === state.id && state.change(BLANK)),
    };
    return state;
  }, [threadId]);
  useEffect(() => {
    const { id, text, skill } = draft;
    // The page may have been reloaded between the sending and the answer.
    if (text || skill) read({ kind: 'action-receipt', actionId: id }).then(() => draft.sent(id), redraw);
  }, [draft]);
  return draft;
}

function toBase64(blob: Blob): Promise<string> {
  return new Promise((resolve, reject): void => {
    const reader = new FileReader();
    reader.onload = (): void => resolve(String(reader.result).split(',').at(-1) ?? '');
    reader.onerror = (): void => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** Gives the path under which an input can attach it. */
export async function upload(file: File): Promise<string> {
  const { name, size } = file;
  if (size === 0 || size > LIMITS.fileBytes)
    throw new Error(`${name} is ${size === 0 ? 'empty' : 'larger than 16 MiB'}.`);
  const id = crypto.randomUUID();
  for (let offset = 0; ; offset += PART_BYTES) {
    const { path, byteCount } = await read({
      kind: 'upload',
      id,
      name,
      offset,
      data: await toBase64(file.slice(offset, offset + PART_BYTES)),
    });
    if (byteCount === size) return path;
  }
}

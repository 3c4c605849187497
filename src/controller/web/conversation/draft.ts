import { useEffect, useMemo } from 'preact/hooks';
import { useRedraw } from '../../../shared/ui/hooks.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { read } from '../state/connection.ts';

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
  /** Takes out what has been sent, and leaves what was typed meanwhile. */
  sent(content: IDraftContent): void;
  append(text: string): void;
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
      sent({ text, files }: IDraftContent): void {
        const rest = state.text.startsWith(text) ? state.text.slice(text.length) : state.text;
        state.change({ ...BLANK, text: rest, files: state.files.filter((path) => !files.includes(path)) });
      },
      append: (text: string): void => state.change({ text: [state.text, text].filter(Boolean).join('\n\n') }),
    };
    return state;
  }, [threadId]);
  useEffect(() => {
    const saved = { ...draft };
    // The page may have been reloaded between the sending and the answer.
    if (saved.text || saved.skill)
      read({ kind: 'action-receipt', actionId: saved.id }).then(() => draft.sent(saved), redraw);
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

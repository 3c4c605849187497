import { existsSync, type FSWatcher, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { ignore } from '../base/async.ts';

/**
 * Watches a directory, which need not exist yet. `onChange` gets the name of a changed entry, or null when the
 * directory itself appears or disappears. The system may refuse a watch, so do not rely on it alone. Returns the
 * function that stops it.
 */
export function watchDirectory(path: string, onChange: (name: string | null) => void): () => void {
  let watcher: FSWatcher | undefined;
  const arm = (): void => {
    watcher?.close();
    let watched = path;
    let awaited: string | undefined;
    while (!existsSync(watched)) [awaited, watched] = [watched, dirname(watched)];
    const rearm = (): void => {
      arm();
      if (!awaited || existsSync(path)) onChange(null);
    };
    const changed = (_event: string, name: string | null): void => {
      const isAboutItself = name === basename(watched) || !existsSync(watched);
      if (isAboutItself || (awaited && name === basename(awaited))) rearm();
      else if (!awaited) onChange(name);
    };
    try {
      watcher = watch(watched, { persistent: false }, changed).on('error', ignore);
    } catch {
      return;
    }
    if (awaited && existsSync(awaited)) rearm();
  };
  arm();
  return (): void => watcher?.close();
}

/** How long `watchEntries` stops watching after a change to an entry that is not its concern. */
const REST_MS = 500;

/**
 * Watches a few entries of a directory whose other files are written all the time, as a database's log is. After such a
 * write it rests, since each would wake this thread. So `onChange` is also called after a rest, when nothing may have
 * changed. Returns the function that stops it.
 */
export function watchEntries(path: string, names: readonly string[], onChange: () => void): () => void {
  let resting: NodeJS.Timeout | undefined;
  const changed = (name: string | null): void => {
    if (name === null || names.includes(name)) onChange();
    else if (!resting) rest();
  };
  const rest = (): void => {
    stop();
    resting = setTimeout((): void => {
      resting = undefined;
      stop = watchDirectory(path, changed);
      onChange();
    }, REST_MS).unref();
  };
  let stop = watchDirectory(path, changed);
  return (): void => {
    clearTimeout(resting);
    stop();
  };
}

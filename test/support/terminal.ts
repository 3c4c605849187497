import { stripVTControlCharacters } from 'node:util';
import { FORMS } from './world.ts';

/** Runs a shell line in a pseudo-terminal. `"$@"` in it is the program with its arguments. */
export function openTerminal(world, args, line = 'exec "$@"') {
  const decoder = new TextDecoder();
  let raw = '';
  let seen = 0;
  let arrival = Promise.withResolvers();
  const data = (_terminal, bytes) => {
    raw += decoder.decode(bytes, { stream: true });
    arrival.resolve();
  };
  const env = { ...world.env, TERM: 'xterm' };
  const child = Bun.spawn(['sh', '-c', line, 'sh', ...FORMS[world.form], ...args], {
    cwd: world.workspaceRoot,
    env,
    terminal: { cols: 160, data },
  });
  return {
    raw: () => raw,
    type: (keys) => child.terminal.write(keys),
    exited: child.exited,
    /** Waits for text that comes after what was last waited for. */
    async shows(text) {
      while (!stripVTControlCharacters(raw).includes(text, seen)) {
        arrival = Promise.withResolvers();
        await arrival.promise;
      }
      seen = stripVTControlCharacters(raw).indexOf(text, seen) + text.length;
    },
  };
}

import { stripVTControlCharacters } from 'node:util';
import { FORMS } from './world.ts';

/** Runs a shell line in a pseudo-terminal. `"$@"` in it is the program with its arguments. */
export function openTerminal(world, args, line = 'exec "$@"') {
  return openProgram(world, ['sh', '-c', line, 'sh', ...FORMS[world.form], ...args]);
}

/** Runs any program of the sandbox in a pseudo-terminal. */
export function openProgram(world, command) {
  const decoder = new TextDecoder();
  let raw = '';
  let seen = 0;
  let arrival = Promise.withResolvers();
  const data = (terminal, bytes) => {
    const text = decoder.decode(bytes, { stream: true });
    raw += text;
    // A full-screen program asks where the cursor is, and waits to be told.
    if (text.includes('\u001b[6n')) terminal.write('\u001b[1;1R');
    arrival.resolve();
  };
  const env = { ...world.env, TERM: 'xterm' };
  const child = Bun.spawn(command, {
    cwd: world.workspaceRoot,
    env,
    terminal: { cols: 160, data },
  });
  const close = async () => {
    child.kill('SIGHUP');
    await child.exited;
  };
  return {
    close,
    [Symbol.asyncDispose]: close,
    /** A dialog ignores keys for its first moments, and nothing shows when it begins to take them. */
    async pressUntil(keys, done) {
      const timer = setInterval(() => child.terminal.write(keys), 200);
      await done.finally(() => clearInterval(timer));
    },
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

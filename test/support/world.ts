import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { connect, isReceiptSettled } from 'jg-agent-hq';
import { createSandbox } from 'jg-agent-hq/testing';

export const REPOSITORY = join(import.meta.dir, '../..');
export const NODE = join(REPOSITORY, 'node_modules/.bin/node');
/** Runs a script on Bun, which starts in a quarter of the time that Node takes for TypeScript. */
export const BUN = [process.execPath, '--no-env-file', '--config=/dev/null'];

/** The pinned Codex as npm installs it: a Node script that sets a few variables and then becomes the program. */
export const CODEX_LAUNCHER = join(REPOSITORY, 'test/native/node_modules/.bin/codex');
const CODEX_PROGRAM = join(
  REPOSITORY,
  `test/native/node_modules/@openai/codex-${process.platform}-${process.arch}/vendor`,
  `${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-${process.platform === 'darwin' ? 'apple-darwin' : 'unknown-linux-musl'}`,
  'bin/codex',
);

export const PINNED = {
  claudePath: join(REPOSITORY, 'test/native/node_modules/.bin/claude'),
  // Tests spare Node's start, unless they ask for the launcher. The benchmarks measure what a person has installed.
  codexPath: process.env.NODE_ENV === 'test' ? CODEX_PROGRAM : CODEX_LAUNCHER,
};

export const PINNED_ACP = {
  opencodePath: join(REPOSITORY, 'test/native/node_modules/.bin/opencode'),
  geminiPath: join(REPOSITORY, 'test/native/node_modules/.bin/gemini'),
};

/** The three ways in which the product runs. */
export const FORMS = {
  executable: [join(REPOSITORY, 'dist/jg-agent-hq')],
  'Bun from source': [...BUN, join(REPOSITORY, 'src/cli/main.ts')],
  Node: [NODE, join(REPOSITORY, 'bin/jg-agent-hq.js')],
};

/** Starts a program. `finished` gives its output, and `printed` waits for some of it. */
export function launch([command, ...args], { input, ...options }) {
  const child = spawn(command, args, { ...options, stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'] });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
      child.emit('output');
    });
  }
  child.stdin?.on('error', () => {});
  if (input !== null) child.stdin?.end(input);
  const finished = once(child, 'close').then(([status]) => ({
    status,
    ...output,
    get result() {
      return JSON.parse(output.stdout.trimEnd().split('\n').at(-1)).result;
    },
    get error() {
      return JSON.parse(output.stderr.trimEnd().split('\n').at(-1)).error;
    },
  }));
  const printed = async (text) => {
    while (!(output.stdout + output.stderr).includes(text)) {
      const ended = await Promise.race([once(child, 'output').then(() => null), finished]);
      if (ended && !(ended.stdout + ended.stderr).includes(text))
        throw new Error(`Ended without "${text}": ${ended.stdout}${ended.stderr}`);
    }
    return output.stdout;
  };
  return { child, finished, printed };
}

/** Short ways to use the raw API of anything that has `request`. */
export function rawApi(hq) {
  const read = async (kind, fields = {}) => (await hq.request({ kind, ...fields })).result;
  const act = (command, id = randomUUID()) => read('action', { action: { id, command } });
  const settled = async (pending) => {
    let receipt = await pending;
    do receipt = await read('action-wait', { actionId: receipt.id, until: 'settled' });
    while (!isReceiptSettled(receipt));
    return receipt;
  };
  /** The first event, past or future, that passes the test. */
  const event = async (threadId, test, afterSequence = 0) => {
    for await (const each of await read('subscribe', { threadId, afterSequence })) if (test(each)) return each;
    throw new Error('The subscription ended first');
  };
  return {
    read,
    act,
    settled,
    event,
    perform: (command, id) => settled(act(command, id)),
    send: (kind, threadId, text, id) => act({ kind, threadId, input: { kind: 'text', text } }, id),
    thread: (threadId) => read('managed-thread', { threadId }),
    receipt: (actionId) => read('action-receipt', { actionId }),
    reached: (threadId, state) =>
      event(threadId, (each) => each.type === 'session-state-changed' && each.state === state),
  };
}

/** A sandbox with the pinned CLIs, and the product in one of its forms. Nothing runs until it is asked for. */
export async function createWorld({ form = 'executable', ...options } = {}) {
  const sandbox = await createSandbox({ ...PINNED, ...options });
  const { env, workspaceRoot } = sandbox;
  const start = (args, overrides = {}) => launch([...FORMS[form], ...args], { cwd: workspaceRoot, env, ...overrides });
  const world = {
    ...sandbox,
    form,
    start,
    cli: (args, overrides) => start(args, overrides).finished,
    /** Starts the controller, and points `hq` and the raw API at it. */
    async serve(args = [], overrides = {}) {
      world.controller = start(['serve', ...args], overrides);
      await world.controller.printed('"kind":"ready"');
      await world.hq?.close();
      world.hq = await connect({ cwd: workspaceRoot, env: overrides.env ?? env, autoStart: false });
      return Object.assign(world, rawApi(world.hq));
    },
    async killController() {
      world.controller.child.kill('SIGKILL');
      await world.controller.finished;
    },
    async close() {
      await world.hq?.close();
      await sandbox.close();
    },
    [Symbol.asyncDispose]: () => world.close(),
  };
  return world;
}

/** Scripts the replies to a prompt that no other test uses, and returns the prompt. */
export function scripted({ model }, ...steps) {
  const prompt = `Task ${randomUUID()}`;
  model.on(prompt, steps);
  return prompt;
}

export const say = (text, more = {}) => ({ kind: 'say', text, ...more });
export const subagent = (prompt, more = {}) => ({ kind: 'subagent', prompt, ...more });

/** The error of a promise that must reject. */
export async function rejection(promise) {
  let value;
  try {
    value = await promise;
  } catch (error) {
    return error;
  }
  throw new Error(`Expected a rejection, and got ${JSON.stringify(value)}`);
}

/** All that the model was sent with a prompt, as JSON. */
export async function requestText({ model }, prompt) {
  return JSON.stringify((await model.waitForRequest(prompt)).body);
}

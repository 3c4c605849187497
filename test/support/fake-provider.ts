import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect, createAgentHq } from 'jg-agent-hq';
import { rawApi } from './world.ts';

/**
 * A provider that a test works by hand, for the faults and loads that a real CLI cannot be made to show. A session
 * acknowledges every call at once, unless `overrides` or the test replaces that method.
 */
export function fakeProvider(overrides = {}) {
  const arrivals = new EventEmitter().setMaxListeners(0);
  const fake = { sessions: [], turns: [], replies: [] };
  /** The latest turn that passes the test, once one has been sent. */
  fake.turnThat = async (test) => {
    while (!fake.turns.some(test)) await once(arrivals, 'turn');
    return fake.turns.findLast(test);
  };
  fake.turn = (text) => fake.turnThat((turn) => turn.text === text);
  const openSession = async ({ nativeId, env }, events) => {
    const session = {
      nativeId: nativeId ?? randomUUID(),
      env,
      events,
      isClosed: false,
      acknowledge: async (turn) => turn.start(),
      async startTurn({ text }, { requestId }) {
        const identity = { turnId: `turn-${requestId}`, requestId };
        const turn = {
          ...identity,
          text,
          session,
          start: () => events.turnStarted(identity),
          delta: (more, itemId = `message-${requestId}`) =>
            events.delta({ itemId, turnId: identity.turnId, text: more }),
          complete: (state = 'completed', answer = `Re: ${text}`) =>
            events.turnCompleted({ ...identity, state, text: state === 'completed' ? answer : null }),
          ask: (id = randomUUID()) => {
            const presentation = {
              title: 'Run it',
              detail: '',
              command: 'it',
              files: [],
              tool: null,
              decisions: ['accept'],
              questions: [],
            };
            events.prompt({ id, turnId: identity.turnId, kind: 'command', isBlocking: true, presentation });
            return id;
          },
        };
        fake.turns.push(turn);
        const acknowledged = session.acknowledge(turn);
        arrivals.emit('turn');
        await acknowledged;
        return { turnId: identity.turnId };
      },
      interrupt: async (turnId) => fake.turns.find((turn) => turn.turnId === turnId).complete('interrupted'),
      reply: async (promptId, response) => void fake.replies.push({ promptId, response }),
      enforceDenials: async () => {},
      async close() {
        session.isClosed = true;
      },
      ...overrides.session,
    };
    fake.sessions.push(session);
    return session;
  };
  fake.factory = {
    id: 'fake',
    create: async (context) => {
      fake.context = context;
      return { openSession, close: async () => {}, ...overrides.provider };
    },
  };
  return fake;
}

export function temporaryRoot() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'hq-test-')));
  const workspaceRoot = join(root, 'workspace');
  mkdirSync(workspaceRoot);
  const stateRoot = join(root, 'state');
  // Git is all that it can find, so no CLI of this machine is ever started.
  const bin = join(root, 'bin');
  mkdirSync(bin);
  symlinkSync(Bun.which('git'), join(bin, 'git'));
  const options = { stateRoot, allowedRoots: [workspaceRoot], env: { HOME: root, PATH: bin } };
  return {
    root,
    workspaceRoot,
    stateRoot,
    options,
    [Symbol.dispose]: () => rmSync(root, { recursive: true, force: true }),
  };
}

/** A controller in this process, with a fake provider, and a client on its socket. */
export async function fakeWorld({ session, provider, ...options } = {}) {
  const place = temporaryRoot();
  const fake = fakeProvider({ session, provider });
  const world = {
    ...place,
    fake,
    async start(more = {}) {
      world.runtime = await createAgentHq({ ...place.options, providerFactories: [fake.factory], ...options, ...more });
      Object.assign(world, rawApi(world.runtime));
    },
    create: (fields = {}) =>
      world.perform({ kind: 'thread-create', provider: 'fake', workspaceRoot: place.workspaceRoot, ...fields }),
    async [Symbol.asyncDispose]() {
      await world.hq.close();
      await world.runtime.close().catch(() => {});
      place[Symbol.dispose]();
    },
  };
  await world.start();
  world.hq = await connect({ ...place.options, workspaceRoot: place.workspaceRoot, autoStart: false });
  return world;
}

import { EventEmitter, once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { initRepository, toolWorld } from './git.ts';
import { createWorld } from './world.ts';

/** What the scripted model counts for each request. */
export const TOKENS_PER_REQUEST = 110;

export const tokensOf = ({ spending }) => spending.inputTokens + spending.outputTokens;

/** A sandbox with a repository, where Claude Code has a subscription, and so a quota that resets. */
export async function jobWorld({ files, ...options } = {}) {
  const world = await createWorld(options);
  delete world.env.ANTHROPIC_API_KEY;
  Object.assign(world.env, { CLAUDE_CODE_OAUTH_TOKEN: 'made-up', HTTPS_PROXY: world.model.url, NO_PROXY: '127.0.0.1' });
  initRepository(world.workspaceRoot, files);
  world.configure = (text) => {
    mkdirSync(join(world.env.HOME, '.config/jg-agent-hq'), { recursive: true });
    writeFileSync(join(world.env.HOME, '.config/jg-agent-hq/config.yaml'), text);
  };
  world.controllerPid = () => JSON.parse(readFileSync(join(world.stateRoot, 'hq-owner.json'), 'utf8')).pid;
  return world;
}

/** A clock that moves only when the test sets it. */
export function manualClock(start = Date.parse('2030-01-01T00:00:00Z')) {
  const changes = new EventEmitter().setMaxListeners(0);
  let time = start;
  return {
    now: () => time,
    async until(due, signal) {
      while (time < due && !signal.aborted) await once(changes, 'set', { signal }).catch(() => {});
    },
    set(to) {
      time = typeof to === 'string' ? Date.parse(to) : to;
      changes.emit('set');
    },
  };
}

/** A controller in this process with a manual clock, and a fake agent whose turns the test ends. */
export async function fakeJobWorld(files, clock = manualClock()) {
  const world = await toolWorld(files);
  world.clock = clock;
  world.restart = async (between) => {
    await world.runtime.close();
    await between?.();
    await world.start({ env: { HOME: world.root, PATH: '/usr/bin:/bin' }, clock });
  };
  await world.restart();
  let taken = 0;
  /** The next turn that the test has not had yet. */
  world.nextTurn = () => {
    const index = taken++;
    return world.fake.turnThat((turn) => world.fake.turns[index] === turn);
  };
  world.pathOf = (turn) => turn.session.env.JG_AGENT_HQ_WORKTREE ?? world.workspaceRoot;
  /** Resolves once a job's record passes the test. */
  world.jobThat = async (job, test) => {
    for await (const _event of world.hq.subscribe()) {
      const record = await world.hq.jobs.get(job);
      if (test(record)) return record;
    }
  };
  return world;
}

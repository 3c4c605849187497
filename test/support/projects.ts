import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, listProjects } from 'jg-agent-hq';
import { initRepository } from './git.ts';
import { createWorld, say, scripted } from './world.ts';

/** A sandbox with a repository for each of these paths under `~/code`. Commands run in the home folder unless told otherwise. */
export async function projectsWorld(paths, options) {
  const world = await createWorld(options);
  const { env, cli, start, close } = world;
  // Each project finds its own state root, as on a person's machine.
  delete env.JG_AGENT_HQ_STATE_ROOT;
  const clients = new Map();
  const rootOf = (path) => join(env.HOME, 'code', path);
  for (const path of paths) {
    mkdirSync(rootOf(path), { recursive: true });
    initRepository(rootOf(path));
  }
  const projectOf = (path) => listProjects(env).find(({ root }) => root === rootOf(path));
  const hqOf = async (path) =>
    clients.get(path) ?? clients.set(path, await connect({ cwd: rootOf(path), env })).get(path);
  return Object.assign(world, {
    rootOf,
    projectOf,
    hqOf,
    cli: (args, overrides) => cli(args, { cwd: env.HOME, ...overrides }),
    start: (args, overrides) => start(args, { cwd: env.HOME, ...overrides }),
    pidOf: (path) => JSON.parse(readFileSync(join(projectOf(path).stateRoot, 'hq-owner.json'), 'utf8')).pid,
    /** Has a new thread ask to make a file of its own name, and resolves once it waits. */
    async ask(path, name, provider = 'claude') {
      const thread = await (await hqOf(path)).threads.create({ provider, name });
      const turn = thread.send(scripted(world, { kind: 'command', command: `touch ${name}` }, say(`Made ${name}.`)));
      return { thread, turn, approvalId: (await turn.result).approvalId };
    },
    async close() {
      await Promise.all([...clients.values()].map((hq) => hq.close()));
      await close();
    },
  });
}

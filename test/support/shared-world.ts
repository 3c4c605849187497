import { afterAll, beforeAll } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { transcript } from './transcripts.ts';
import { createWorld } from './world.ts';

/** A controller that a group of tests shares, with a fresh workspace for each transcript unless one is given. */
export function sharedWorld(form) {
  const shared = {
    folder(name = randomUUID()) {
      mkdirSync(join(shared.world.workspaceRoot, name), { recursive: true });
      return join(shared.world.workspaceRoot, name);
    },
    file: (cwd = shared.folder()) => transcript(shared.world.env, cwd),
  };
  beforeAll(async () => {
    shared.world = await (await createWorld({ form })).serve();
  });
  afterAll(() => shared.world.close());
  return shared;
}

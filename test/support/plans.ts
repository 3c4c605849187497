import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fakeWorld } from './fake-provider.ts';

export const IDS = [1, 2, 3].map((last) => `0000000a-0000-4000-8000-00000000000${last}`);
export const CHECKS = { checks: [{ command: 'npm test', reference: 'Run 1' }], checkouts: [] };
export const closedFor = (reason) => ({ code: 'JG_AGENT_HQ_PLAN_CLOSED', reason });

export const PLAN = `---
protocol: "0.2"
id: export # Kept as typed
revision: 1
status: pending
---

# Export

## Goal

Write CSV files.

## Acceptance criteria

- AC1: Commas are quoted.
- AC2: It streams.
`;

export const milestone = (ordinal, id = IDS[ordinal - 1]) => `
## Milestone ${ordinal}: Step ${ordinal}

**Status:** pending
**Milestone ID:** ${id}
**Acceptance criteria:** AC1, AC2

Build part ${ordinal}.
`;

export const MILESTONES = `# Milestones

## Overview

| # | Milestone |
|---|---|
| 1 | Step 1 |
| 2 | Step 2 |
| 3 | Step 3 |
${[1, 2, 3].map((ordinal) => milestone(ordinal)).join('')}`;

/** A plan's files, to read and to edit by hand. */
export function planFiles(parent, { plan = PLAN, milestones = MILESTONES, name = '计划 one' } = {}) {
  const directory = join(parent, name);
  const path = (file) => join(directory, file);
  const read = (file) => readFileSync(path(file), 'utf8');
  const write = (file, text) => writeFileSync(path(file), text);
  const edit = (file, from, to) => {
    const text = read(file);
    if (text.replace(from, to) === text) throw new Error(`${file} does not have ${from}`);
    write(file, text.replace(from, to));
  };
  mkdirSync(directory, { recursive: true });
  write('plan.md', plan);
  if (milestones !== null) write('milestones.md', milestones);
  return { directory, path, read, write, edit };
}

/** A fake world with a plan, which is approved unless `isApproved` is false. */
export async function planWorld({ plan, milestones, isApproved = true, world: given, ...options } = {}) {
  const world = given ?? (await fakeWorld(options));
  const files = planFiles(world.workspaceRoot, { plan, milestones });
  const handle = world.hq.plans.at(files.directory);
  const revision = async () => (await handle.status()).revision;
  Object.assign(world, {
    files,
    plan: handle,
    revision,
    change: async (kind, fields = {}) => handle.change(kind, { expected: await revision(), ...fields }),
    approve: async () => handle.approve(await revision()),
    authorize: async (chosen) => handle.authorize(await revision(), chosen),
    complete: async (milestoneId, more) => (await world.change('complete', { milestoneId, ...CHECKS, ...more })).status,
    bound: (context) => world.hq.threads.create({ provider: 'fake', plan: context }),
    /** A thread that is in the middle of a turn on the first milestone, with one input queued behind it. */
    async working() {
      const scopes = await world.authorize();
      const thread = await world.bound(scopes[0]);
      const text = crypto.randomUUID();
      const [running, queued] = [thread.send(text), thread.send('Queued')];
      await Promise.all([running.accepted, queued.accepted]);
      return { scopes, thread, running, queued, turn: await world.fake.turn(text) };
    },
  });
  if (isApproved) await world.approve();
  return world;
}

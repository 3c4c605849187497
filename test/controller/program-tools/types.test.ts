import { expect, test } from 'bun:test';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryRoot } from '../../support/fake-provider.ts';
import { REPOSITORY } from '../../support/world.ts';

const PROGRAM = `
import { connect, type IProgramTool } from 'jg-agent-hq';
import { z } from 'zod';

const hq = await connect();
const apart: IProgramTool = { description: 'Takes nothing', run: (_input, { signal }) => signal.aborted };
const thread = await hq.threads.create({
  provider: 'claude',
  tools: {
    apart,
    typed: {
      description: 'Has a zod schema',
      inputSchema: z.object({ count: z.int().default(1), word: z.string().transform((word) => word.length) }),
      run: ({ count, word }) => count.toFixed() + word.toFixed(),
    },
    // @ts-expect-error The schema has no such field.
    wrong: { description: 'Misspells a field', inputSchema: z.object({ city: z.string() }), run: ({ town }) => town },
    plain: { description: 'Has a JSON Schema', inputSchema: { type: 'object' }, run: ({ city }: { city: string }) => city },
    bare: { description: 'Has no schema', run: () => 1 },
  },
});
await hq.threads.get(thread.id, { tools: { again: { description: 'Again', inputSchema: z.object({ a: z.string() }), run: ({ a }) => a.trim() } } });
await hq.tasks.create({ title: 'Task', members: { lead: { provider: 'codex', tools: { apart } } } });
`;

test("a zod schema types its tool's run", async () => {
  using place = temporaryRoot();
  mkdirSync(join(place.root, 'node_modules'));
  symlinkSync(REPOSITORY, join(place.root, 'node_modules/jg-agent-hq'));
  symlinkSync(join(REPOSITORY, 'node_modules/zod'), join(place.root, 'node_modules/zod'));
  writeFileSync(join(place.root, 'program.mts'), PROGRAM);
  const options = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2023'];
  const checked = Bun.$`${join(REPOSITORY, 'node_modules/.bin/tsc')} ${options} program.mts`
    .cwd(place.root)
    .nothrow()
    .quiet();
  const { stdout, exitCode } = await checked;
  expect([stdout.toString(), exitCode]).toEqual(['', 0]);
});

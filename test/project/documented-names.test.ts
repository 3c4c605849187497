// Programs are written against the names that a release's docs showed. Add to the fixture; removing a name from it is
// a breaking change, and needs its upgrade step in the changelog.
import { expect, test } from 'bun:test';
import { ActionCommandSchema, COLLABORATION_COMMANDS, COMMANDS, PLAN_COMMANDS } from 'jg-agent-hq/contracts';
import documented from '../fixtures/documented-names.json';
import { clientOf, createHub } from '../support/hub.ts';
import { FORMS, launch } from '../support/world.ts';

const missingFrom = (present, names) => names.split(' ').filter((name) => name && !present.includes(name));

test.each(Object.entries(documented.exports))('%s has its documented exports', async (entry, names) => {
  expect(missingFrom(Object.keys(await import(entry)), names)).toEqual([]);
});

test('every documented request, action, plan command and task command is declared', () => {
  const actions = ActionCommandSchema.options.map(({ shape }) => shape.kind.value);
  expect([
    ...missingFrom(Object.keys(COMMANDS), documented.requests),
    ...missingFrom(actions, documented.actions),
    ...missingFrom(Object.keys(PLAN_COMMANDS), documented.planCommands),
    ...missingFrom(Object.keys(COLLABORATION_COMMANDS), documented.taskCommands),
  ]).toEqual([]);
});

test('every documented command has its flags', async () => {
  for (const [command, flags] of Object.entries(documented.commands)) {
    const { status, stdout } = await launch([...FORMS.executable, ...command.split(' '), '--help'], { env: {} })
      .finished;
    const shown = [...stdout.matchAll(/--([a-z][a-z-]*)/g)].map(([, flag]) => flag);
    expect([command, status, missingFrom(shown, flags)]).toEqual([command, 0, []]);
  }
});

test('a hub answers every documented route', async () => {
  await using hub = await createHub();
  const isUnknown = async (line) => {
    const { error } = await clientOf(hub).send(line.replace(/:\w+/g, crypto.randomUUID()));
    return / route\b/.test(error?.message ?? '');
  };
  const unknown = [];
  for (const line of [...documented.hubRoutes, 'GET /v1/absent']) if (await isUnknown(line)) unknown.push(line);
  expect(unknown).toEqual(['GET /v1/absent']);
});

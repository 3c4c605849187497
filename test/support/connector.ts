import { createHub, createTeam, openSocket } from './hub.ts';
import { createWorld } from './world.ts';

/** Runs `hub connect` in a world, until it is ready. */
export async function startConnector(world, args, overrides) {
  const connector = world.start(['hub', 'connect', ...args], overrides);
  const lines = (await connector.printed('"hub-connected"')).split('\n');
  const { runtimes } = JSON.parse(lines.find((line) => line.includes('"hub-connected"'))).result;
  const kill = (signal = 'SIGKILL') => {
    connector.child.kill(signal);
    return connector.finished;
  };
  return { ...connector, runtimes, kill, [Symbol.asyncDispose]: kill };
}

/** A hub, an owner, and a participant whose machine is `world` and is connected. */
export async function connectedTeam({ provider = 'claude', database, args = [], env, ...options } = {}) {
  await using stack = new AsyncDisposableStack();
  const [hub, world] = (await Promise.all([createHub({ database }), createWorld(options)])).map((each) =>
    stack.use(each),
  );
  const [[owner, member]] = await Promise.all([
    Promise.all([hub.person('Owner'), hub.person('Member')]),
    world.serve(),
  ]);
  const team = await createTeam(owner, [member, 'participant']);
  const { authorization_token } = await member.ok('POST /v1/device-authorizations');
  const command = [`${hub.url}/app/`, '--project', ' launch', '--code', authorization_token, `--provider=${provider}`];
  const scene = {
    ...{ ...team, hub, world, owner, member, command },
    async connect(more = []) {
      scene.connector = await startConnector(world, [...command, ...more], { env: { ...world.env, ...env } });
      return cleanup.use(scene.connector);
    },
    request: (content, more, choice) => team.ask(member, scene.connector.runtimes[0], content, more, choice),
    /** The first event of a request, past or future, that passes the test. */
    async seen(request, test) {
      using live = await openSocket(hub, owner, request.session_id);
      return await live.event((event) => event.reply_to_event_id === request.id && test(event));
    },
    responseTo: async (request) => (await scene.seen(await request, ({ type }) => type === 'agent_response')).payload,
    [Symbol.asyncDispose]: () => cleanup.disposeAsync(),
  };
  const cleanup = stack.move();
  await scene.connect(args).catch(async (error) => {
    await cleanup.disposeAsync();
    throw error;
  });
  return scene;
}

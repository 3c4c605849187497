import { createHash, randomUUID } from 'node:crypto';
import { fakeWorld } from './fake-provider.ts';

export const sha256 = (text) => createHash('sha256').update(text).digest('hex');

/** The JSON line of a delegated turn's input. */
export function packetOf(text) {
  const line = text.match(/\{"reason":.*\}/)?.[0];
  return line && JSON.parse(line);
}

export const completed = (report) => ({ outcome: 'completed', report });
export const waitingFor = (...childRequestIds) => ({ outcome: 'waiting-children', childRequestIds, report: 'Waiting' });
export const asking = (report, requiredAuthority) => ({ outcome: 'needs-input', report, requiredAuthority });
export const call = (name, input = {}) => ({ kind: 'agent-tool', name, input });

function envelope({ requestId }, answer) {
  return { requestId, childRequestIds: [], requiredAuthority: null, ...answer };
}

/** Yields a step, and gets its tool's output. Returns the turn's answer, with `after` to hold that back. */
function play(model, pattern, begin) {
  const turns = new Map();
  model.on(pattern, ({ prompt, step, toolOutput }) => {
    if (step === 0) turns.set(prompt, begin(prompt));
    // Claude Code adds a paragraph to the error of a tool that it had not loaded.
    const output =
      toolOutput?.startsWith('{') || toolOutput === 'null' ? JSON.parse(toolOutput.split('\n')[0]) : toolOutput;
    return turns.get(prompt).next(output).value;
  });
}

/**
 * Scripts the agent that gets a request, for real CLIs. Each turn calls the function, or generator, with its packet.
 * Returns the request's summary, which is what selects the script, and the packets so far.
 */
export function role({ model }, generator) {
  const summary = `Job ${randomUUID()}`;
  const packets = [];
  play(model, new RegExp(`\\{"reason":[^{]*"summary":"${summary}`), function* (prompt) {
    const packet = packetOf(prompt);
    packets.push(packet);
    const script = generator(packet);
    const { after, ...answer } = script.next ? yield* script : script;
    return answer.kind ? { ...answer, after } : { kind: 'json', value: envelope(packet, answer), after };
  });
  return { summary, packets };
}

/** Runs the generator as an ordinary turn of a real CLI, and gives what it returns. */
export async function inTurn({ model }, thread, generator) {
  const prompt = `Turn ${randomUUID()}`;
  let returned;
  play(model, prompt, function* () {
    returned = yield* generator();
  });
  await thread.send(prompt).result;
  return returned;
}

/** The first journal event of a request in this state, past or future. */
export function requestReached(world, requestId, state, more = () => true) {
  return world.event(undefined, (event) => event.requestId === requestId && event.state === state && more(event));
}

const OUTPUT_SCHEMA = { outputSchema: { changeMode: 'live', choices: null } };

/** A fake world whose agents take requests, with a task of the given roles. */
export async function taskWorld({ roles = ['lead', 'peer'], policy, provider, session, ...options } = {}) {
  const capabilities = async () => ({ settings: OUTPUT_SCHEMA, operations: { agentTools: true, skills: true } });
  const world = await fakeWorld({
    ...options,
    provider: { capabilities, ...provider },
    session: { hasAgentTools: true, ...session },
  });
  const { fake } = world;
  const taken = new Set();

  /** A call of a tool by a thread's session. It gives the parsed result, which is `{error}` for a refusal. */
  world.tool = async (agentId, name, args = {}, callId) => {
    const { nativeId } = await world.thread(agentId);
    return JSON.parse((await fake.context.agentTools.call({ nativeId, name, arguments: args, callId })).text);
  };
  /** A command as any actor. It gives a change's result without its operation. */
  world.as = async (actor, command) => {
    const result = await world.read('collaboration', {
      actor: actor.kind ? actor : { kind: 'agent', agentId: actor },
      command,
    });
    return result?.kind === 'operation' ? result.operation.result : result;
  };
  /** The request's next turn that the test has not taken yet. */
  world.turnOf = async (request) => {
    const requestId = request.requestId ?? request.id;
    const turn = await fake.turnThat((each) => !taken.has(each) && packetOf(each.text)?.requestId === requestId);
    taken.add(turn);
    const packet = packetOf(turn.text);
    /** Ends the turn, and resolves once that is committed. */
    const end = (state, text) => {
      turn.complete(state, text);
      return world.settled({ id: turn.requestId });
    };
    return { ...turn, packet, end, answer: (answer) => end('completed', JSON.stringify(envelope(packet, answer))) };
  };
  world.newTask = async (names, taskPolicy) => {
    const members = Object.fromEntries(names.map((name) => [name, 'fake']));
    const task = await world.hq.tasks.create({ title: 'Test', members, policy: taskPolicy });
    return { task, ...Object.fromEntries((await task.members()).map(({ role: name, agentId }) => [name, agentId])) };
  };
  return Object.assign(world, await world.newTask(roles, policy));
}

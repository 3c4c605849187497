// A controller whose agent costs nothing: `fake-controller.ts STATE_ROOT WORKSPACE`. It answers at once, or for
// "Stream N" sends N deltas at 200 a second, each holding the time at which it was sent.
import { randomUUID } from 'node:crypto';
import { createAgentHq } from 'jg-agent-hq';

const DELTA_MS = 5;
const streams = new Set();
let ticker;

function tick() {
  for (const stream of streams) {
    while (stream.dueAt <= performance.now() && streams.has(stream)) {
      stream.send(`${(performance.timeOrigin + performance.now()).toFixed(2)} `);
      stream.dueAt += DELTA_MS;
      if (--stream.count === 0) streams.delete(stream) && stream.end();
    }
  }
  ticker = streams.size > 0 ? setTimeout(tick, 1) : undefined;
}

const openSession = async ({ nativeId }, events) => ({
  nativeId: nativeId ?? randomUUID(),
  async startTurn({ text }, { requestId }) {
    const turn = { turnId: `turn-${requestId}`, requestId };
    const end = () => events.turnCompleted({ ...turn, state: 'completed', text: 'Done.' });
    const send = (more) => events.delta({ itemId: requestId, turnId: turn.turnId, text: more });
    const count = Number(text.match(/^Stream (\d+)/)?.[1] ?? 0);
    events.turnStarted(turn);
    if (count === 0) setImmediate(() => [send('Done.'), end()]);
    else streams.add({ send, end, count, dueAt: performance.now() + 500 });
    if (count > 0 && ticker === undefined) tick();
    return turn;
  },
  async interrupt() {},
  async reply() {},
  async close() {},
});

const [stateRoot, workspaceRoot] = process.argv.slice(2);
const providerFactories = [{ id: 'fake', create: async () => ({ openSession, close: async () => {} }) }];
await createAgentHq({ stateRoot, allowedRoots: [workspaceRoot], providerFactories });
console.log('ready');

// An agent inside the controller's process, and a clock that runs fast. Both misbehave by chance, and print all that they do.

import { randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { HqError } from 'jg-agent-hq';
import { storedSession } from '../stored-session.ts';

export const TOKENS_PER_REQUEST = 100;
const MINUTE = 60_000;

export function fastClock({ start, random, print }) {
  const waiters = new Set();
  let time = start;
  setInterval(() => {
    const draw = random();
    const fault = draw < 0.12 ? 'clock set back' : draw < 0.24 ? 'clock set forward' : undefined;
    time += { 'clock set back': -5 * MINUTE, 'clock set forward': 180 * MINUTE }[fault] ?? MINUTE / 2;
    print({ time, fault });
    for (const waiter of waiters) waiter();
  }, 15).unref();
  const until = (due, signal) =>
    new Promise((resolve) => {
      const look = () => {
        if (time < due && !signal.aborted) return;
        waiters.delete(look);
        signal.removeEventListener('abort', look);
        resolve();
      };
      waiters.add(look);
      signal.addEventListener('abort', look);
      look();
    });
  return { now: () => time, until };
}

/** `earlier` has what the agents of earlier controllers printed, which stands for a CLI's saved history. */
export function jobAgent({ id, earlier, workspaceRoot, clock, random, print, point }) {
  const history = [...earlier];
  const note = (entry) => {
    history.push(entry);
    print(entry);
  };
  const openSession = async ({ nativeId, env }, events) => {
    const { PART: part, JG_AGENT_HQ_WORKTREE: folder = workspaceRoot } = env;
    let running;
    const play = async (identity, text) => {
      let count = 0;
      const spending = () => [
        { model: 'fake', usage: { inputTokens: count * TOKENS_PER_REQUEST, cachedInputTokens: 0, outputTokens: 0 } },
      ];
      const end = (state, error) =>
        running === identity &&
        events.turnCompleted({ ...identity, state, error, text: 'Done.', spending: spending() });
      running = Object.assign(identity, { end });
      do {
        await new Promise((resolve) => setImmediate(resolve));
        if (running !== identity) return;
        const draw = random();
        if (draw < 0.12) {
          print({ fault: 'agent died' });
          return events.lost({ error: new HqError('JG_AGENT_HQ_PROVIDER_FAILED', 'The agent died.'), isStopped: true });
        }
        if (draw < 0.3) {
          print({ fault: 'quota used up' });
          return end(
            'failed',
            new HqError('JG_AGENT_HQ_QUOTA_EXHAUSTED', 'Used up.', { resetsAt: clock.now() + 2 * MINUTE }),
          );
        }
        count++;
        print({ spent: identity.requestId });
        if (part === 'endless' && (await events.checkSpending({ turnId: identity.turnId, spending: spending() })))
          return end('interrupted');
      } while (part === 'endless');
      // The job `mended` does its work only once a check has failed.
      const name = part ?? basename(folder).split('-')[0];
      if (name !== 'hopeless' && (name !== 'mended' || text.includes('check of this work failed')))
        writeFileSync(join(folder, `${name}.done`), '');
      note({ completed: identity.requestId });
      point('before the end of a turn');
      end('completed');
    };
    return {
      nativeId: nativeId ?? randomUUID(),
      enforceDenials: async () => {},
      async startTurn({ text }, { requestId }) {
        point('before a write to the agent');
        note({ sent: requestId, text, hasFirst: existsSync(join(folder, 'first.done')) });
        point('after a write to the agent');
        const identity = { turnId: `turn-${requestId}`, requestId };
        events.turnStarted(identity);
        // On a full disk the agent cannot write its file, and dies with the controller.
        play(identity, text).catch(() => process.kill(process.pid, 'SIGKILL'));
        return { turnId: identity.turnId };
      },
      async interrupt() {
        running?.end('interrupted');
        running = undefined;
      },
      async close() {
        running = undefined;
      },
    };
  };
  const findInput = async (_session, { inputId }) => {
    if (!history.some(({ sent }) => sent === inputId)) return null;
    const outcome = history.some(({ completed }) => completed === inputId)
      ? { state: 'completed', text: 'Done.' }
      : null;
    return { turnId: `turn-${inputId}`, outcome };
  };
  const stored = storedSession(workspaceRoot);
  const provider = {
    capabilities: async () => ({ operations: { metering: true } }),
    openSession,
    history: { readSession: async (nativeId) => ({ ...stored, nativeId }), findInput },
    close: async () => {},
  };
  return { id, create: async () => provider };
}

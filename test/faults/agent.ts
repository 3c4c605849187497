// A provider whose agent is a real process, with a child, that writes down each call that reaches it and echoes it.
// What the provider saw is therefore known even when the controller died in the middle of telling it.

import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { HqError } from 'jg-agent-hq';
import { storedSession } from './stored-session.ts';

const SCRIPT = `sleep 300 >/dev/null 2>&1 &
while IFS= read -r line; do printf '%s\\n' "$line" >>"$0"; printf '%s\\n' "$line"; done; wait`;

const OPERATIONS = [
  ...['steer', 'thread-fork', 'thread-adopt', 'thread-compact', 'thread-revert', 'thread-archive', 'thread-unarchive'],
  ...['skills-reload', 'plugins-reload', 'mcp-reload', 'mcp-reconnect', 'mcp-set-enabled', 'mcp-login'],
  ...['account-login', 'account-login-cancel', 'account-logout', 'agentTools'],
];
const PRESENTATION = {
  title: 'Run it',
  detail: '',
  command: 'it',
  files: [],
  tool: null,
  decisions: ['accept', 'decline'],
  questions: [],
};

export function callsSeen(logPath) {
  const lines = existsSync(logPath) ? readFileSync(logPath, 'utf8').split('\n') : [];
  return lines.slice(0, -1).map((line) => JSON.parse(line));
}

function packetOf(text) {
  const line = text.match(/\{"reason":.*\}/)?.[0];
  return line && JSON.parse(line);
}

/** `point` is called before and after each write to an agent. `processes` holds the live ones. */
export function echoAgent({ logPath, workspaceRoot, point = () => {}, processes = new Set(), isDoubling = false }) {
  const create = async (context) => {
    function launch(nativeId) {
      const waiting = new Map();
      const onFrame = ({ tag }) => waiting.get(tag)?.();
      const child = context.spawn({
        command: '/bin/sh',
        args: ['-c', SCRIPT, logPath],
        cwd: workspaceRoot,
        env: { PATH: '/usr/bin:/bin' },
        onFrame,
      });
      const entry = { nativeId, pid: child.pid };
      processes.add(entry);
      const died = child.ended.then(() => {
        processes.delete(entry);
        throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', 'The agent ended.');
      });
      died.catch(() => {});
      const call = (kind, { requestId }, more) => {
        const frame = { tag: randomUUID(), kind, requestId, ...more };
        const echoed = new Promise((resolve) => waiting.set(frame.tag, resolve));
        point(`before ${kind}`);
        for (let times = isDoubling ? 2 : 1; times > 0; times--) child.send(frame);
        point(`after ${kind}`);
        return Promise.race([echoed, died]);
      };
      return { child, call };
    }

    async function callOnce(kind, request) {
      const { child, call } = launch(null);
      await call(kind, request).finally(() => child.stop());
    }

    /** The lead delegates once and waits. Every other turn of a request completes it. */
    async function answerRequest(nativeId, { requestId, summary, reason, children }) {
      const envelope = {
        requestId,
        outcome: 'completed',
        childRequestIds: [],
        report: `Done: ${summary}`,
        requiredAuthority: null,
      };
      if (summary !== 'Goal' || reason !== 'start' || children.length > 0) return envelope;
      const { text, isError } = await context.agentTools.call({
        nativeId,
        name: 'hq_delegate',
        arguments: { to: 'peer', summary: 'Part', body: '' },
      });
      return isError
        ? envelope
        : { ...envelope, outcome: 'waiting-children', childRequestIds: [JSON.parse(text).requestId] };
    }

    async function openSession(request, events, opening) {
      const nativeId = request.nativeId ?? randomUUID();
      const { child, call } = launch(nativeId);
      await call('open', opening);
      let turn;
      let isClosing = false;
      const end = (state, text = null) => {
        if (turn) events.turnCompleted({ ...turn, state, text });
        turn = undefined;
      };
      void child.dying.then(() => isClosing || events.dying());
      void child.ended.then(
        ({ isStopped }) =>
          isClosing || events.lost({ error: new HqError('JG_AGENT_HQ_PROVIDER_FAILED', 'The agent died.'), isStopped }),
      );
      const begin = async (text, sending) => {
        const { requestId } = sending;
        const packet = packetOf(text);
        await call('turn', sending, packet ? { packet: { requestId: packet.requestId, reason: packet.reason } } : {});
        turn = { turnId: `turn-${requestId}`, requestId };
        const { turnId } = turn;
        events.turnStarted(turn);
        if (text === 'Flood')
          for (let count = 0; count < 120; count++)
            events.delta({ itemId: `item-${count}`, turnId, text: 'x'.repeat(60_000) });
        if (text === 'Ask')
          events.prompt({ id: randomUUID(), turnId, kind: 'command', isBlocking: true, presentation: PRESENTATION });
        else if (packet)
          void answerRequest(nativeId, packet).then((answer) => end('completed', JSON.stringify(answer)));
        else if (text !== 'Hold') setImmediate(end, 'completed', `Re: ${text}`);
        return { turnId };
      };
      return {
        nativeId,
        hasAgentTools: true,
        // Its only call is the one that it asks about.
        enforceDenials: async () => {},
        startTurn: ({ text }, sending) => begin(text, sending),
        compact: (sending) => begin('Compact', sending),
        steer: (_turnId, _text, sending) => call('steer', sending),
        rename: (_name, sending) => call('rename', sending),
        interrupt: (turnId, sending) =>
          call('interrupt', sending).then(() => turn?.turnId === turnId && end('interrupted')),
        reply: (_promptId, { decision }, sending) =>
          call('reply', sending, { decision }).then(() => void setImmediate(end, 'completed', decision)),
        control: ({ kind }, sending) => call(kind, sending).then(() => ({ controlState: 'applied' })),
        mcpLogin: (_name, sending) =>
          call('mcp-login', sending).then(() => ({
            authorizationUrl: 'https://example.com/',
            completion: Promise.resolve('completed'),
          })),
        async close() {
          isClosing = true;
          if (!(await child.stop()).isStopped) throw new Error('The agent did not stop');
        },
      };
    }

    const stored = storedSession(workspaceRoot);
    return {
      capabilities: async () => ({
        operations: Object.fromEntries(OPERATIONS.map((kind) => [kind, true])),
        settings: { outputSchema: { changeMode: 'live', choices: null } },
      }),
      openSession,
      history: {
        readSession: async (nativeId) => ({ ...stored, nativeId }),
        findInput: async (_session, { inputId }) =>
          callsSeen(logPath).some(({ kind, requestId }) => kind === 'turn' && requestId === inputId)
            ? { turnId: `turn-${inputId}`, outcome: null }
            : null,
      },
      setArchived: (_nativeId, _isArchived, sending) => callOnce('archive', sending),
      logout: (sending) => callOnce('logout', sending),
      async login(sending) {
        await callOnce('login', sending);
        const { promise: completion, resolve } = Promise.withResolvers();
        return { authorizationUrl: 'https://example.com/', completion, cancel: async () => resolve('interrupted') };
      },
      close: async () => {},
    };
  };
  return { id: 'echo', create };
}

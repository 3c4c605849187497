import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { isReceiptSettled, requestAgentHq } from 'jg-agent-hq';

const HOST = { kind: 'host', operatorRef: 'local' };

/** A client that never retries, and remembers all that it sent and all that it was told. */
export function faultClient(stateRoot) {
  const arrivals = new EventEmitter().setMaxListeners(0);
  const read = async (kind, fields) => (await requestAgentHq(stateRoot, { kind, ...fields })).result;
  const client = {
    /** Each has `request` and, once it was accepted, `result`. */
    changes: [],
    events: [],
    /** Aborts the scenario's waits and its next step. */
    signal: new AbortController().signal,
    read,
    async change(request) {
      client.signal.throwIfAborted();
      const change = { request };
      client.changes.push(change);
      change.result = await read(request.kind, request);
      return change.result;
    },
    act: (command, plan) => client.change({ kind: 'action', action: { id: randomUUID(), command, plan } }),
    send: (kind, threadId, text) => client.act({ kind, threadId, input: { kind: 'text', text } }),
    collaborate: (command) =>
      client.change({ kind: 'collaboration', actor: HOST, command: { id: randomUUID(), ...command } }),
    readTask: (command) => read('collaboration', { actor: HOST, command }),
    async event(test) {
      while (!client.events.some(test)) await once(arrivals, 'event', { signal: client.signal });
      return client.events.find(test);
    },
    async reached(pending, test = isReceiptSettled) {
      const { id } = await pending;
      return (await client.event(({ actionId, receipt }) => actionId === id && receipt && test(receipt))).receipt;
    },
    /** Throws unless it goes well. */
    async perform(command, plan) {
      const receipt = await client.reached(client.act(command, plan));
      if (receipt.failure) throw new Error(`${command.kind}: ${receipt.failure.message}`);
      return receipt;
    },
    /** Takes the journal up where the last controller left off. Resolves once it has caught up, with the stream's end. */
    async follow() {
      const stream = await read('subscribe', { afterSequence: client.events.at(-1)?.sequence ?? 0 });
      const { promise: caughtUp, resolve } = Promise.withResolvers();
      const pump = async () => {
        for await (const event of stream) {
          if (event.type === 'subscribed') resolve();
          if (event.sequence === null) continue;
          client.events.push(event);
          arrivals.emit('event');
        }
      };
      const ended = pump().catch(() => {});
      await Promise.race([caughtUp, ended]);
      return { ended };
    },
    async readAll(kind, fields) {
      const rows = [];
      for (let page = { nextCursor: undefined }; page.nextCursor !== null; rows.push(...page.data))
        page = await read(kind, { ...fields, limit: 128, cursor: page.nextCursor });
      return rows;
    },
  };
  return client;
}

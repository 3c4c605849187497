import { afterAll, beforeAll, describe } from 'bun:test';
import { addMcpServer, startCodexDaemon } from '../support/native-setup.ts';
import { createWorld } from '../support/world.ts';
import { approvalCases } from './approvals.ts';
import { interruptCases } from './interrupts.ts';
import { threadCases } from './threads.ts';
import { turnCases } from './turns.ts';

/** What every provider must do, through the public API, with only the model scripted. */
export function conformance({ provider, form, transport }) {
  describe(`${provider}${transport ? ` on its ${transport}` : ''}, on ${form}`, () => {
    const context = {
      provider,
      world: undefined,
      newThread: (options) => context.world.hq.threads.create({ provider, ...options }),
    };
    let daemon;
    beforeAll(async () => {
      context.world = await createWorld({ form });
      if (transport) daemon = await startCodexDaemon(context.world);
      await context.world.serve(transport ? ['--codex-transport', transport] : []);
    });
    afterAll(async () => {
      await context.world.cli(['stop']);
      await daemon?.stop();
      await context.world.close();
    });
    turnCases(context);
    interruptCases(context);
    threadCases(context);
    // Last, since every thread after this starts the MCP server.
    approvalCases(context, () => addMcpServer(context.world));
  });
}

import type { IHandlers } from '../contracts/commands.ts';
import { invalidRequest } from '../contracts/errors.ts';
import type { IJournalPage, IJournalQuery } from '../events/journal.ts';
import { subscribe } from '../events/subscription.ts';
import { readCapabilities } from './capabilities.ts';
import type { Dispatcher, IDispatcherOptions } from './dispatcher.ts';
import { waitForReceipt } from './wait.ts';

/** The commands that this feature answers. */
export function actionHandlers(
  dispatcher: Dispatcher,
  options: IDispatcherOptions,
): Omit<IHandlers, 'status' | 'stop'> {
  const { store, bus, registry, providerTimeoutMs } = options;
  const readJournal = (query: IJournalQuery): Promise<IJournalPage> => store.call('listEvents', query);
  return {
    action: ({ action }) => dispatcher.submit(action),
    actions: (request) => store.call('listReceipts', request),
    'action-receipt': ({ actionId }) => store.call('readReceipt', actionId),
    'action-wait': (request, signal) =>
      waitForReceipt(bus, () => store.call('readReceipt', request.actionId), request, signal),
    'managed-threads': (request) => store.call('listThreads', request),
    'managed-thread': ({ threadId }) => store.call('readThread', threadId),
    'managed-thread-name': ({ name }) => store.call('readThreadByName', name),
    'suggest-thread-name': async ({ topic }) => ({ name: await store.call('suggestName', topic) }),
    approval: async ({ approvalId }) => dispatcher.present(await store.call('readApproval', approvalId)),
    approvals: async (request) => {
      const { data, nextCursor } = await store.call('listApprovals', request);
      return { data: data.map((approval) => dispatcher.present(approval)), nextCursor };
    },
    events: readJournal,
    subscribe: async (request, signal) => {
      // Reading one event checks the thread and the cursor, so that a wrong one fails the request and not the stream.
      await readJournal({ afterSequence: request.afterSequence, threadId: request.threadId, limit: 1 });
      return subscribe(bus, request, readJournal, signal);
    },
    'live-items': async ({ threadId, afterRevision }) => {
      const { lastTurnId } = await store.call('readThread', threadId);
      const window = bus.windows.read(threadId) ?? { data: [], hasGap: lastTurnId !== null, revision: 0 };
      return window.revision === afterRevision
        ? { ...window, data: [], unchanged: true }
        : { ...window, unchanged: false };
    },
    capabilities: async ({ provider, threadId }) => {
      const thread = threadId ? await store.call('readThread', threadId) : null;
      if (thread && thread.provider !== provider)
        throw invalidRequest(`Thread ${thread.name} runs on ${thread.provider}, not ${provider}.`);
      return readCapabilities(registry, provider, thread?.id ?? null, providerTimeoutMs);
    },
  };
}

import { invalidRequest } from '../../../shared/base/errors.ts';
import type { ILogin } from '../../contracts/catalog/accounts.ts';
import type { IHandlers } from '../../contracts/commands.ts';
import { startsLogin } from '../../contracts/threads/receipt-state.ts';
import type { IReceiptSummary } from '../../contracts/threads/receipts.ts';
import { forSession, readCapabilities } from '../../providers/capabilities.ts';
import type { IProviderLogin } from '../../providers/port.ts';
import { hookVerdict } from '../../providers/port-denials.ts';
import type { IJournalPage, IJournalQuery } from '../events/journal.ts';
import { subscribe } from '../events/subscription.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { IActionServices } from './services.ts';
import { waitForReceipt } from './wait.ts';

/** The requests that the core answers itself. */
export type ICoreRequestKind =
  | 'action'
  | 'actions'
  | 'action-receipt'
  | 'action-wait'
  | 'provider-actions'
  | 'uncertain-actions'
  | 'login'
  | 'managed-threads'
  | 'managed-thread'
  | 'managed-thread-name'
  | 'find-ids'
  | 'suggest-thread-name'
  | 'approval'
  | 'approvals'
  | 'events'
  | 'subscribe'
  | 'live-items'
  | 'denial-lift'
  | 'agent-hook'
  | 'capabilities';

function describeLogin(
  { id, commandKind, delivery, completion, updatedAt }: IReceiptSummary,
  pending: IProviderLogin | undefined,
): ILogin {
  if (!startsLogin(commandKind)) throw invalidRequest(`Action ${id} is a ${commandKind}, not a sign-in.`);
  const states: Partial<Record<string, ILogin['state']>> = {
    submitted: 'pending',
    acknowledged: 'pending',
    completed: 'completed',
    failed: 'failed',
    interrupted: 'canceled',
  };
  const state = states[completion ?? delivery] ?? 'unavailable';
  const login = state === 'pending' ? pending : undefined;
  return {
    state,
    authorizationUrl: login?.authorizationUrl ?? null,
    canCancel: login?.cancel !== undefined,
    observedAt: state === 'unavailable' ? null : updatedAt,
  };
}

export function actionHandlers(dispatcher: Dispatcher, services: IActionServices): Pick<IHandlers, ICoreRequestKind> {
  const { store, bus, registry, providerTimeoutMs } = services;
  const readJournal = (query: IJournalQuery): Promise<IJournalPage> => store.call('listEvents', query);
  return {
    action: ({ action }) => dispatcher.submit(action),
    actions: (request) => store.call('listReceipts', request),
    'uncertain-actions': (request) => store.call('listUncertainReceipts', request),
    'provider-actions': (request) => store.call('listProviderReceipts', request),
    login: async ({ actionId }) =>
      describeLogin(await store.call('readReceipt', actionId), dispatcher.logins.get(actionId)),
    'action-receipt': ({ actionId }) => store.call('readReceipt', actionId),
    'action-wait': (request, signal) =>
      waitForReceipt(bus, () => store.call('readReceipt', request.actionId), request, signal),
    'managed-threads': (request) => store.call('listThreads', request),
    'managed-thread': ({ threadId }) => store.call('readThread', threadId),
    'managed-thread-name': ({ name }) => store.call('readThreadByName', name),
    'find-ids': ({ prefix }) => store.call('findIds', prefix),
    'suggest-thread-name': async ({ topic }) => ({ name: await store.call('suggestName', topic) }),
    approval: async ({ approvalId }) => dispatcher.present(await store.call('readApproval', approvalId)),
    approvals: async (request) => {
      const { data, nextCursor } = await store.call('listApprovals', request);
      return { data: data.map((approval) => dispatcher.present(approval)), nextCursor };
    },
    'denial-lift': ({ rule }) => services.rules.lift(rule),
    'agent-hook': async ({ input }) => {
      const parsed: unknown = JSON.parse(input);
      const answers = [...dispatcher.sessions.values()].map((session) => session.native?.answerHook?.(parsed));
      return { ...(await (answers.find(Boolean) ?? hookVerdict('The call is of no thread that is open.'))) };
    },
    events: readJournal,
    subscribe: async (request, signal) => {
      // Reading one event checks the thread and the cursor, so that a wrong one fails the request and not the stream.
      // An open thread with no cursor, as every new turn has, needs no check.
      const { afterSequence, threadId } = request;
      if (afterSequence !== undefined || !dispatcher.sessions.has(threadId ?? ''))
        await readJournal({ afterSequence, threadId, limit: 1 });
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
      const capabilities = await services.threadEnvironments.asThread(thread, () =>
        readCapabilities(registry, provider, thread?.id ?? null, providerTimeoutMs),
      );
      return thread ? forSession(capabilities, await store.call('hasAgentTools', thread.id)) : capabilities;
    },
  };
}

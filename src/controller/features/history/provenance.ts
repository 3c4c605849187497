import type { IProvenance } from '../../contracts/history/history.ts';
import type { IItemKind } from '../../contracts/threads/items.ts';
import { fingerprintInput } from '../../core/index.ts';
import type { IStoredItem } from '../../providers/port-history.ts';
import type { IHistoryServices } from './services.ts';

const ORIGINS: Record<IItemKind, IProvenance['origin']> = {
  'user-message': 'unknown',
  'agent-message': 'agent',
  command: 'tool',
  tool: 'tool',
  'file-change': 'tool',
  subagent: 'agent',
  question: 'agent',
  'todo-list': 'agent',
  notice: 'system',
  unsupported: 'unknown',
};

/**
 * Adds each item's provenance: which of our actions sent it, if any, and whether an operator is known to have written
 * it.
 */
export async function withProvenance<Item extends IStoredItem>(
  { store, findOperatorInputs }: IHistoryServices,
  threadId: string | undefined,
  items: readonly Item[],
): Promise<(Item & { provenance: IProvenance })[]> {
  const inputs = items.flatMap(({ turnId, input }) =>
    threadId && input?.id
      ? { actionId: input.id, turnId, fingerprint: fingerprintInput(store.actionKey, input.sha256) }
      : [],
  );
  const sent = new Set(threadId && inputs.length > 0 ? await store.call('matchInputs', { threadId, inputs }) : []);
  const signed = new Set(threadId && sent.size > 0 ? await findOperatorInputs({ threadId, inputs }) : []);
  return items.map((item) => {
    const nativeInputId = item.input?.id ?? null;
    const actionId = nativeInputId !== null && sent.has(nativeInputId) ? nativeInputId : null;
    const isSigned = actionId !== null && signed.has(actionId);
    const provenance: IProvenance = {
      origin: isSigned ? 'operator' : (ORIGINS[item.kind] ?? 'unknown'),
      source: isSigned ? 'authenticated-host-action' : actionId ? 'host-action' : 'native',
      nativeInputId,
      nativeInputSha256: item.input?.sha256 ?? null,
      actionId,
      contentBoundary: 'untrusted',
      grantsAuthority: false,
    };
    return { ...item, provenance };
  });
}

import { ActionCommandSchema } from '../contracts/actions.ts';
import { toHqError } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import { type IOperationSupport, type IProviderCapabilities, OperationSupportSchema } from '../contracts/providers.ts';
import { settlesWithin } from '../platform/async.ts';
import type { IAgentProvider } from '../providers/port.ts';
import type { ProviderRegistry } from '../providers/registry.ts';

const SUPPORTED: IOperationSupport = { state: 'supported', reason: null };
const UNDESCRIBED: IOperationSupport = {
  state: 'unknown',
  reason: {
    code: 'JG_AGENT_HQ_PROVIDER_FAILED',
    message: 'The provider did not describe this operation in a usable way.',
  },
};

/** A provider that fails to describe itself leaves its operations unknown. That does not stop anyone using them. */
export async function describeOperations(
  provider: IAgentProvider,
  timeoutMs: number,
): Promise<(kind: string) => IOperationSupport> {
  const ask = async (): Promise<Partial<Record<string, unknown>>> =>
    (await provider.capabilities?.({ requestId: crypto.randomUUID(), signal: AbortSignal.timeout(timeoutMs) })) ?? {};
  const answer = ask().catch(() => null);
  const described = (await settlesWithin(answer, timeoutMs)) ? await answer : null;
  return (kind: string): IOperationSupport =>
    described ? (OperationSupportSchema.safeParse(described[kind] ?? SUPPORTED).data ?? UNDESCRIBED) : UNDESCRIBED;
}

export async function readCapabilities(
  registry: ProviderRegistry,
  provider: string,
  threadId: string | null,
  timeoutMs: number,
): Promise<IProviderCapabilities> {
  const supportOf = await registry.get(provider).then(
    (instance: IAgentProvider) => describeOperations(instance, timeoutMs),
    (error: unknown): (() => IOperationSupport) => {
      const { kind, code, message } = toHqError(error);
      if (kind !== 'unavailable') throw error;
      return () => ({ state: 'unavailable', reason: { code, message } });
    },
  );
  const kinds = ActionCommandSchema.options.map(({ shape }) => shape.kind.value);
  return {
    provider,
    scope: threadId ? 'session' : 'provider',
    threadId,
    observedAt: Date.now(),
    operations: Object.fromEntries(kinds.map((kind) => [kind, supportOf(kind)])),
    inputSchema: { kinds: ['text'], maxTextCharacters: LIMITS.textCharacters, maxRequestBytes: LIMITS.requestBytes },
  };
}

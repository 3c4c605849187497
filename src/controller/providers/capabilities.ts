import { z } from 'zod';
import { ignore, settlesWithin } from '../../shared/base/async.ts';
import { HqError, toHqError } from '../../shared/base/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import { traitsOf } from '../contracts/threads/action-declaration.ts';
import { ActionCommandSchema } from '../contracts/threads/actions.ts';
import {
  InputSupportSchema,
  type IOperationSupport,
  type IProviderCapabilities,
  SettingSupportSchema,
} from '../contracts/threads/providers.ts';
import type { IAgentProvider, IProviderDescription } from './port.ts';
import type { ProviderRegistry } from './registry.ts';

export type IOffer = Pick<IProviderCapabilities, 'operations' | 'inputSchema' | 'configurationSchema'>;

const HISTORY_READS = [
  'threads',
  'thread',
  'turns',
  'items',
  'item-detail',
  'item-text',
  'item-image',
  'sessions',
  'session-evidence',
  'history-search',
];
const OPERATIONS = [
  ...ActionCommandSchema.options.map(({ shape }) => shape.kind.value),
  ...HISTORY_READS,
  'models',
  'configuration',
  'skills',
  'mcp-servers',
  'mcp-tools',
  'mcp-resources',
  'account',
  'usage',
  'agentTools',
  'programTools',
  'mcpServers',
  'httpMcpServers',
  'sseMcpServers',
  'metering',
  'ownCost',
  'sharedHistory',
  'namedAccounts',
];

const DescriptionSchema = z.object({
  operations: z.record(z.string(), z.union([z.literal(true), z.string()])).default({}),
  settings: z.record(z.string(), SettingSupportSchema).default({}),
  input: InputSupportSchema.pick({ supportedMediaTypes: true, maxTotalCharacters: true, maxFileBytes: true })
    .partial()
    .default({}),
});
type IDescription = z.infer<typeof DescriptionSchema>;

function toOffer(
  { settings, input, operations }: IDescription,
  supportOf: (kind: string) => IOperationSupport,
): IOffer {
  return {
    operations: Object.fromEntries(OPERATIONS.map((kind) => [kind, supportOf(kind)])),
    configurationSchema: settings,
    inputSchema: {
      kinds: operations.skills === true ? ['text', 'skill'] : ['text'],
      supportedMediaTypes: input.supportedMediaTypes ?? [],
      maxTextCharacters: LIMITS.textCharacters,
      maxTotalCharacters: input.maxTotalCharacters ?? null,
      maxRequestBytes: LIMITS.requestBytes,
      maxFiles: LIMITS.files,
      maxFileBytes: Math.min(input.maxFileBytes ?? LIMITS.fileBytes, LIMITS.fileBytes),
      maxTextFileBytes: LIMITS.textFileBytes,
    },
  };
}

function uniformOffer(state: IOperationSupport['state'], code: string, message: string): IOffer {
  return toOffer(DescriptionSchema.parse({}), () => ({ state, reason: { code, message } }));
}

/** The offer that was last made of each provider's description, with that description as JSON. Every action needs one. */
const latestOffers = new WeakMap<IAgentProvider, { json: string; offer: IOffer }>();

function offerOf(provider: IAgentProvider, given: IProviderDescription): IOffer {
  const json = JSON.stringify(given);
  const latest = latestOffers.get(provider);
  if (latest?.json === json) return latest.offer;
  const description = DescriptionSchema.parse(given);
  const offer = toOffer(description, (kind: string): IOperationSupport => {
    const hasHistory = provider.history !== undefined && (kind === 'thread-adopt' || HISTORY_READS.includes(kind));
    const isBasic = (traitsOf(kind)?.needs ?? 'capability') !== 'capability';
    const stated = description.operations[kind] ?? (isBasic || hasHistory || 'The provider does not offer it.');
    return stated === true
      ? { state: 'supported', reason: null }
      : { state: 'unsupported', reason: { code: 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', message: stated } };
  });
  latestOffers.set(provider, { json, offer });
  return offer;
}

/**
 * Reads a provider's capabilities. If it fails to describe itself, its operations are `unknown`, and may still be
 * tried.
 */
export async function readOffer(provider: IAgentProvider, timeoutMs: number): Promise<IOffer> {
  const deadline = new AbortController();
  const ask = async (): Promise<IOffer> =>
    offerOf(
      provider,
      (await provider.capabilities?.({ requestId: crypto.randomUUID(), signal: deadline.signal })) ?? {},
    );
  const answer = ask().catch(ignore);
  const offer = (await settlesWithin(answer, timeoutMs)) ? await answer : deadline.abort();
  return (
    offer ||
    uniformOffer('unknown', 'JG_AGENT_HQ_PROVIDER_FAILED', 'The provider did not describe itself in a usable way.')
  );
}

/** The operations whose keys are not the name of a request, in words. */
const OPERATION_NAMES: Partial<Record<string, string>> = {
  programTools: "a program's tools",
  mcpServers: "a thread's own MCP servers",
  httpMcpServers: 'MCP servers of the type http',
  sharedHistory: 'following sessions that other programs write',
  metering: 'a limit on cost or tokens',
  sseMcpServers: 'MCP servers of the type sse',
};

export function unsupported(provider: string, what: string, reason: string = ''): HqError {
  return new HqError('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', `${provider} does not support ${what}. ${reason}`.trim(), {
    nativeRejection: true,
  });
}

export function requireOperation(provider: string, { operations }: IOffer, kind: string): void {
  if (operations[kind]?.state === 'unsupported')
    throw unsupported(provider, OPERATION_NAMES[kind] ?? kind, operations[kind].reason?.message);
}

export async function readCapabilities(
  registry: ProviderRegistry,
  provider: string,
  threadId: string | null,
  timeoutMs: number,
): Promise<IProviderCapabilities> {
  const offer = await registry.get(provider).then(
    (instance: IAgentProvider) => readOffer(instance, timeoutMs),
    (error: unknown): IOffer => {
      const { kind, code, message } = toHqError(error);
      if (kind !== 'unavailable') throw error;
      return uniformOffer('unavailable', code, message);
    },
  );
  // The offer is copied, since a host in this process could change what it is given.
  return {
    provider,
    scope: threadId ? 'session' : 'provider',
    threadId,
    observedAt: Date.now(),
    ...structuredClone(offer),
  };
}

/**
 * Adjusts the capabilities for one session. A provider may have been unable to give the agent tools to a session that
 * it did not create.
 */
export function forSession(
  capabilities: IProviderCapabilities,
  hasAgentTools: boolean | undefined,
): IProviderCapabilities {
  const { operations } = capabilities;
  if (hasAgentTools || operations.agentTools?.state !== 'supported') return capabilities;
  const message =
    'The session could not be given the tools, as when a policy forbids them, which "jg-agent-hq doctor" would name.';
  const reason = { code: 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', message };
  const agentTools = { state: hasAgentTools === false ? 'unsupported' : 'unknown', reason } as const;
  return { ...capabilities, operations: { ...operations, agentTools } };
}

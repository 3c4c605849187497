import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { settlesWithin } from '../../../../shared/base/async.ts';
import { HqError, invalidRequest, toHqError } from '../../../../shared/base/errors.ts';
import { parseInput } from '../../../../shared/base/parse.ts';
import { serializeRequest } from '../../../../shared/base/request-bounds.ts';
import { printableJson } from '../../../../shared/base/text.ts';
import { derivedUuid } from '../../../../shared/node/hash.ts';
import type { IHqRequest } from '../../../contracts/commands.ts';
import { COLLABORATION_LIMITS as LIMITS } from '../../../contracts/limits.ts';
import { IdSchema } from '../../../contracts/primitives.ts';
import { CollaborationCommandSchema, type ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import type { IActor } from '../../../contracts/tasks/values.ts';
import type {
  IAgentToolCall,
  IAgentToolDescriptor,
  IAgentToolResult,
  IProviderAgentTools,
} from '../../../providers/port-tools.ts';
import type { ICollaborationServices } from '../services.ts';
import { forbidden } from '../store/refusals.ts';
import { Credentials } from './credentials.ts';
import { TOOLS } from './definitions.ts';
import type { IToolContext } from './tool.ts';

type IRun = (actor: IActor, command: ICollaborationCommand) => Promise<unknown>;

const SelectorSchema = z.object({ id: IdSchema.optional(), taskId: IdSchema.optional() });

export function describeTools(): IAgentToolDescriptor[] {
  return Object.entries(TOOLS).map(([name, { description, fields }]): IAgentToolDescriptor => {
    const { $schema: _dialect, ...inputSchema } = z.toJSONSchema(z.strictObject(fields), { io: 'input' });
    return { name, description, inputSchema, isReadOnly: !('id' in fields) } as IAgentToolDescriptor;
  });
}

/** Models often send null for a field that they mean to leave out. */
function withoutNulls(args: unknown): unknown {
  if (typeof args !== 'object' || Array.isArray(args)) return args ?? {};
  return Object.fromEntries(Object.entries(args ?? {}).filter(([, value]) => value !== null));
}

/** Runs agents' tool calls. Who is calling comes from the provider's connection or a credential, never from arguments. */
export class ToolGateway {
  readonly #services: ICollaborationServices;
  readonly #run: IRun;
  readonly #credentials: Credentials;
  readonly #calls = new Set<Promise<unknown>>();

  constructor(services: ICollaborationServices, run: IRun) {
    this.#services = services;
    this.#run = run;
    this.#credentials = new Credentials(services.stateRoot, services.log);
  }

  boundTo(provider: string): IProviderAgentTools {
    const descriptors = describeTools();
    return {
      descriptors,
      call: (call) => this.#answer(provider, call),
      lease: (nativeId) =>
        this.#credentials.lease(
          () => ({ provider, nativeId: typeof nativeId === 'string' ? nativeId : nativeId() }),
          descriptors,
        ),
    };
  }

  async callWithToken({ token, name, arguments: args }: IHqRequest<'agent-tool'>): Promise<IAgentToolResult> {
    const session = this.#credentials.sessionOf(token);
    if (!session) throw forbidden('This credential has been revoked.');
    return this.#answer(session.provider, { nativeId: session.nativeId, name, arguments: args });
  }

  async close(): Promise<void> {
    this.#credentials.revokeAll();
    await settlesWithin(Promise.allSettled(this.#calls), LIMITS.toolCallMs);
  }

  async #answer(provider: string, call: IAgentToolCall): Promise<IAgentToolResult> {
    try {
      if (this.#calls.size >= LIMITS.toolCalls)
        throw new HqError('JG_AGENT_HQ_BUSY', 'Too many tool calls are under way, so this one was not run. Try again.');
      const work = this.#perform(provider, call).finally(() => this.#calls.delete(work));
      this.#calls.add(work);
      if (await settlesWithin(work, LIMITS.toolCallMs)) return { text: printableJson(await work), isError: false };
      throw new HqError(
        'JG_AGENT_HQ_UNAVAILABLE',
        'The call took too long. It may yet take effect, so look before you repeat it.',
      );
    } catch (thrown) {
      const error = toHqError(thrown);
      if (error.cause !== undefined) this.#services.log('A tool call failed', error);
      return { text: printableJson({ error }), isError: true };
    }
  }

  async #perform(provider: string, { nativeId, name, arguments: given, callId }: IAgentToolCall): Promise<unknown> {
    const { store } = this.#services;
    const agentId = await store.call('findCaller', { provider, nativeId });
    const tool = Object.hasOwn(TOOLS, name) ? TOOLS[name] : undefined;
    if (!tool) throw invalidRequest(`There is no tool ${name}.`);
    serializeRequest({ arguments: given });
    const args = parseInput(z.strictObject(tool.fields), withoutNulls(given), 'arguments');
    const { id, taskId } = parseInput(SelectorSchema, args, 'arguments');
    const run = (kind: string, fields: object): Promise<unknown> =>
      this.#run({ kind: 'agent', agentId }, parseInput(CollaborationCommandSchema, { ...fields, kind }, 'arguments'));
    return tool.run(args, {
      services: this.#services,
      agentId,
      id: id ?? (callId === undefined ? randomUUID() : derivedUuid(agentId, callId)),
      scope: () => store.call('readToolScope', { agentId, taskId }),
      run: run as IToolContext['run'],
    });
  }
}

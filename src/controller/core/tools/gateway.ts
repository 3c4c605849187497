import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { settlesWithin } from '../../../shared/base/async.ts';
import { HqError, invalidRequest, toHqError } from '../../../shared/base/errors.ts';
import { parseInput } from '../../../shared/base/parse.ts';
import { serializeRequest } from '../../../shared/base/request-bounds.ts';
import { printableJson } from '../../../shared/base/text.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import { COLLABORATION_LIMITS as LIMITS } from '../../contracts/limits.ts';
import { IdSchema } from '../../contracts/primitives.ts';
import type {
  IAgentToolCall,
  IAgentToolDescriptor,
  IAgentToolResult,
  IProviderAgentTools,
} from '../../providers/port-tools.ts';
import type { IActionServices } from '../threads/services.ts';
import { forbiddenTool } from './caller.ts';
import { Credentials } from './credentials.ts';
import type { IAgentTools } from './tool.ts';

type IToolServices = Pick<IActionServices, 'store' | 'log'> & { stateRoot: string };

const ChosenIdSchema = z.object({ id: IdSchema.optional() });

function describeTools(tools: IAgentTools): IAgentToolDescriptor[] {
  return Object.entries(tools).map(([name, { description, fields }]): IAgentToolDescriptor => {
    const { $schema: _dialect, ...inputSchema } = z.toJSONSchema(z.strictObject(fields), { io: 'input' });
    return { name, description, inputSchema, isReadOnly: !('id' in fields) } as IAgentToolDescriptor;
  });
}

/** Drops the null arguments of a tool call. Models often send null for a field that they mean to leave out. */
function withoutNulls(args: unknown): unknown {
  if (typeof args !== 'object' || Array.isArray(args)) return args ?? {};
  return Object.fromEntries(Object.entries(args ?? {}).filter(([, value]) => value !== null));
}

/**
 * Runs agents' calls to the tools of all features. It limits how many calls run at once, and how long each may take.
 */
export class ToolGateway {
  readonly #services: IToolServices;
  readonly #tools: IAgentTools;
  readonly #credentials: Credentials;
  readonly #calls = new Set<Promise<unknown>>();

  constructor(services: IToolServices, tools: IAgentTools) {
    this.#services = services;
    this.#tools = tools;
    this.#credentials = new Credentials(services.stateRoot, services.log);
  }

  boundTo(provider: string): IProviderAgentTools {
    const descriptors = describeTools(this.#tools);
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
    if (!session) throw forbiddenTool('This credential has been revoked.');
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
    const threadId = await store.call('findToolCaller', { provider, nativeId });
    const tool = Object.hasOwn(this.#tools, name) ? this.#tools[name] : undefined;
    if (!tool) throw invalidRequest(`There is no tool ${name}.`);
    serializeRequest({ arguments: given });
    const args = parseInput(z.strictObject(tool.fields), withoutNulls(given), 'arguments');
    const { id } = parseInput(ChosenIdSchema, args, 'arguments');
    return tool.run(args, {
      threadId,
      id: id ?? (callId === undefined ? randomUUID() : derivedUuid(threadId, callId)),
    });
  }
}

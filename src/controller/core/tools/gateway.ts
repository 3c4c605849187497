import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { onAbort, settlesWithin } from '../../../shared/base/async.ts';
import { HqError, toHqError } from '../../../shared/base/errors.ts';
import { parseInput } from '../../../shared/base/parse.ts';
import { serializeRequest } from '../../../shared/base/request-bounds.ts';
import { printableJson } from '../../../shared/base/text.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import type { IHqRequest, IHqResult } from '../../contracts/commands.ts';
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
import type { IAgentTool, IAgentTools, IProgramToolRunner, IToolCaller, IToolSet } from './tool.ts';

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
 * Says which tools a thread is offered, and passes each call to the feature that runs it. For the controller's own
 * tools, it limits how many calls run at once, and how long each may take.
 */
export class ToolGateway {
  readonly #services: IToolServices;
  readonly #sets: readonly IToolSet[];
  readonly #tools: IAgentTools;
  readonly #runProgramTool: IProgramToolRunner;
  readonly #credentials: Credentials;
  readonly #calls = new Set<Promise<unknown>>();
  #described: IAgentToolDescriptor[] | undefined;

  constructor(services: IToolServices, sets: readonly IToolSet[], runProgramTool: IProgramToolRunner) {
    this.#services = services;
    this.#sets = sets;
    this.#tools = Object.assign({}, ...sets.map(({ all }) => all));
    this.#runProgramTool = runProgramTool;
    this.#credentials = new Credentials(services.stateRoot, services.log);
  }

  /** The controller's own tools. There are none when it has them turned off. */
  get descriptors(): readonly IAgentToolDescriptor[] {
    this.#described ??= describeTools(this.#tools);
    return this.#described;
  }

  /** The controller's own tools that a thread can use now. */
  async usableBy(threadId: string): Promise<IAgentToolDescriptor[]> {
    const names = (await Promise.all(this.#sets.map((set) => set.usableBy(threadId)))).flat();
    return this.descriptors.filter(({ name }) => names.includes(name));
  }

  boundTo(provider: string): IProviderAgentTools {
    return {
      descriptors: this.descriptors,
      call: (call) => this.#answer(provider, call),
      lease: (nativeId, tools = this.descriptors) =>
        this.#credentials.lease(
          () => ({ provider, nativeId: typeof nativeId === 'string' ? nativeId : nativeId() }),
          tools,
        ),
    };
  }

  /**
   * Runs a call from a bridge. A program's tool may take longer than a request may, so the bridge asks again under the
   * same `callId` while the result is pending. The call is canceled if the bridge leaves while it waits.
   */
  async callWithToken(
    { token, name, arguments: args, callId }: IHqRequest<'agent-tool'>,
    signal: AbortSignal | undefined,
  ): Promise<IHqResult<'agent-tool'>> {
    const session = this.#credentials.sessionOf(token);
    if (!session) throw forbiddenTool('This credential has been revoked.');
    const canceling = new AbortController();
    const stopWatching = onAbort(signal, () => canceling.abort());
    const call = { nativeId: session.nativeId, name, arguments: args, callId, signal: canceling.signal };
    const answer = this.#answer(session.provider, call);
    const mayBePending = callId !== undefined && !Object.hasOwn(this.#tools, name);
    const isAnswered = await settlesWithin(answer, mayBePending ? LIMITS.toolCallMs : Number.POSITIVE_INFINITY);
    stopWatching();
    return isAnswered ? answer : { text: '', isError: false, isPending: true };
  }

  async close(): Promise<void> {
    this.#credentials.revokeAll();
    await settlesWithin(Promise.allSettled(this.#calls), LIMITS.toolCallMs);
  }

  async #answer(provider: string, call: IAgentToolCall): Promise<IAgentToolResult> {
    const tool = Object.hasOwn(this.#tools, call.name) ? this.#tools[call.name] : undefined;
    try {
      if (!tool) return await this.#runProgramTool(call, await this.#findCaller(provider, call, false));
      if (this.#calls.size >= LIMITS.toolCalls)
        throw new HqError('JG_AGENT_HQ_BUSY', 'Too many tool calls are under way, so this one was not run. Try again.');
      const work = this.#perform(provider, tool, call).finally(() => this.#calls.delete(work));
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

  async #findCaller(
    provider: string,
    { nativeId, callId }: IAgentToolCall,
    isAgentTool: boolean,
  ): Promise<IToolCaller> {
    const threadId = await this.#services.store.call('findToolCaller', { provider, nativeId, isAgentTool });
    return { threadId, id: callId === undefined ? randomUUID() : derivedUuid(threadId, callId) };
  }

  async #perform(provider: string, tool: IAgentTool, call: IAgentToolCall): Promise<unknown> {
    const caller = await this.#findCaller(provider, call, true);
    serializeRequest({ arguments: call.arguments });
    const args = parseInput(z.strictObject(tool.fields), withoutNulls(call.arguments), 'arguments');
    const { id = caller.id } = parseInput(ChosenIdSchema, args, 'arguments');
    return tool.run(args, { ...caller, id });
  }
}

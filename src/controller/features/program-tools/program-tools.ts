import { deferred, onAbort, settlesWithin } from '../../../shared/base/async.ts';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import { keepRecent } from '../../../shared/base/recent.ts';
import { cutUtf8 } from '../../../shared/base/text.ts';
import { compileJsonSchema } from '../../../shared/node/json-schema.ts';
import type { IHandlers, IHqRequest, IHqResult } from '../../contracts/commands.ts';
import type { IHqEvent } from '../../contracts/events/events.ts';
import { LIMITS, PROGRAM_TOOL_LIMITS } from '../../contracts/limits.ts';
import type { IToolDefinition } from '../../contracts/threads/setup.ts';
import type { ICore, IFeature, IToolCaller } from '../../core/index.ts';
import type { IAgentToolCall, IAgentToolResult } from '../../providers/port-tools.ts';
import { OpenCall } from './open-call.ts';
import type { IFailureReason, IToolCallOperations } from './records.ts';

/** How many results are kept for a CLI that sends a call again, as it may after a dropped connection. */
const REMEMBERED_RESULTS = 64;

type IWait = IHqRequest<'tool-calls-wait'>;

function failure(text: string): IAgentToolResult {
  return { text, isError: true };
}

/** Whether an event shows that no model of its thread waits for a result any more. */
function endsCalls(event: IHqEvent): boolean {
  if (event.type === 'turn-completed') return event.state !== 'completed';
  return event.type === 'session-state-changed' && (event.state === 'closed' || event.state === 'failed');
}

async function findArgumentProblem(
  { inputSchema, isCheckedByProgram }: IToolDefinition,
  args: unknown,
): Promise<string | null> {
  const { argumentBytes } = PROGRAM_TOOL_LIMITS;
  if (Buffer.byteLength(JSON.stringify(args)) > argumentBytes) return `they take more than ${argumentBytes} bytes`;
  return (await compileJsonSchema(isCheckedByProgram ? { type: 'object' } : inputSchema))(args);
}

/**
 * Passes the calls of program tools to programs. A program waits for calls with one long request after another, and
 * claims a call before it runs it. The claim is committed first, so no call runs twice, whatever fails afterwards.
 */
export class ProgramTools implements IFeature {
  readonly handlers: Pick<IHandlers, 'tool-calls' | 'tool-calls-wait' | 'tool-call-claim' | 'tool-call-finish'> = {
    'tool-calls': (request) => this.#services.store.call('listToolCalls', request),
    'tool-calls-wait': (request, signal) => this.#wait(request, signal),
    'tool-call-claim': (request) => this.#claim(request),
    'tool-call-finish': (request) => this.#finish(request),
  };
  readonly #services: ICore<IToolCallOperations>;
  /** The answer to each call that is under way, by its ID. */
  readonly #answers = new Map<string, Promise<IAgentToolResult>>();
  readonly #recent = new Map<string, IAgentToolResult>();
  readonly #open = new Map<string, OpenCall>();
  /** The programs' pending waits, each with the function that makes it look for news. */
  readonly #waits = new Map<IWait, () => void>();
  #isStopping = false;

  constructor(services: ICore<IToolCallOperations>) {
    this.#services = services;
    services.bus.listen({
      event: (event): void => {
        if (this.#open.size === 0 || !endsCalls(event)) return;
        for (const { id } of this.#callsOf(event.threadId)) void this.#giveUp(id, 'canceled');
      },
    });
  }

  start(): Promise<void> {
    return this.#services.store.call('abandonAllToolCalls', undefined);
  }

  prune(before: number): Promise<void> {
    return this.#services.store.call('pruneToolCalls', before);
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    await Promise.all([...this.#open.keys()].map((id) => this.#giveUp(id, 'controller-stopped')));
    this.#wakePrograms();
  }

  /** Runs a call, or joins the one that has its ID. It throws for a tool that the thread does not have. */
  async run(call: IAgentToolCall, caller: IToolCaller): Promise<IAgentToolResult> {
    const { id } = caller;
    const remembered = this.#recent.get(id);
    if (remembered) return remembered;
    const answer = this.#answers.get(id) ?? this.#begin(call, caller);
    this.#answers.set(id, answer);
    const stopWatching = onAbort(call.signal, () => void this.#giveUp(id, 'canceled'));
    try {
      const result = await answer;
      keepRecent(this.#recent, id, result, REMEMBERED_RESULTS);
      return result;
    } finally {
      stopWatching();
      this.#answers.delete(id);
    }
  }

  async #begin(
    { name, arguments: given, signal }: IAgentToolCall,
    { id, threadId }: IToolCaller,
  ): Promise<IAgentToolResult> {
    const { store } = this.#services;
    const { tools } = await store.call('readSetup', threadId);
    const definition = Object.hasOwn(tools, name) ? tools[name] : undefined;
    if (!definition) throw invalidRequest(`There is no tool ${name}.`);
    const args = (given ?? {}) as Record<string, unknown>;
    const problem = await findArgumentProblem(definition, args);
    if (!(await store.call('recordToolCall', { id, threadId, name })))
      return failure('This call was made before, and its result is no longer kept. It was not run again.');
    if (problem) {
      await store.call('abandonToolCall', { id, reason: 'invalid-arguments' });
      return failure(`The tool did not run, because its arguments are wrong: ${problem}.`);
    }
    if (this.#callsOf(threadId).length >= PROGRAM_TOOL_LIMITS.callsPerThread) {
      await store.call('abandonToolCall', { id, reason: 'canceled' });
      return failure('Too many tool calls are under way, so this one was not run. Try again.');
    }
    const call = new OpenCall({ id, threadId, name }, args, definition, (reason) => void this.#giveUp(id, reason));
    this.#open.set(id, call);
    if (signal?.aborted || this.#isStopping) void this.#giveUp(id, 'canceled');
    else this.#wakePrograms();
    return call.result.promise;
  }

  #callsOf(threadId: string | null): OpenCall['identity'][] {
    return [...this.#open.values()].map(({ identity }) => identity).filter((call) => call.threadId === threadId);
  }

  #claimedBy(programId: string): OpenCall[] {
    return [...this.#open.values()].filter((call) => call.programId === programId);
  }

  async #wait(request: IWait, signal: AbortSignal | undefined): Promise<IHqResult<'tool-calls-wait'>> {
    const { programId, knownCallIds = [], timeoutMs = LIMITS.waitMs } = request;
    if (this.#isStopping) throw new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller is stopping.');
    const threadIds = new Set(request.threadIds);
    const known = new Set(knownCallIds);
    const readNews = (): IHqResult<'tool-calls-wait'> => ({
      offered: [...this.#open.values()]
        .filter(
          ({ identity, programId: owner }) => !owner && threadIds.has(identity.threadId) && !known.has(identity.id),
        )
        .map(({ identity }) => identity),
      endedCallIds: knownCallIds.filter((id) => !this.#open.has(id)),
    });
    const woken = deferred();
    const look = (): void => {
      const { offered, endedCallIds } = readNews();
      if (offered.length > 0 || endedCallIds.length > 0 || this.#isStopping) woken.resolve();
    };
    this.#waits.set(request, look);
    for (const call of this.#claimedBy(programId)) call.programReturned();
    const stopWatching = onAbort(signal, woken.resolve);
    look();
    await settlesWithin(woken.promise, timeoutMs);
    stopWatching();
    this.#waits.delete(request);
    // Only a dropped connection shows that a program has gone. One that is slow to ask again may be busy with a tool.
    if (signal?.aborted && ![...this.#waits.keys()].some((other) => other.programId === programId))
      for (const call of this.#claimedBy(programId)) call.programLeft();
    return readNews();
  }

  async #claim({ callId, programId }: IHqRequest<'tool-call-claim'>): Promise<IHqResult<'tool-call-claim'>> {
    const call = this.#open.get(callId);
    const isClaimed = call !== undefined && (await this.#services.store.call('claimToolCall', { callId, programId }));
    if (!isClaimed) return { isClaimed, arguments: null };
    if (this.#open.has(callId)) call.start(programId);
    return { isClaimed, arguments: call.arguments };
  }

  async #finish(request: IHqRequest<'tool-call-finish'>): Promise<IHqResult<'tool-call-finish'>> {
    const { callId, programId, text, error } = request;
    const isError = error !== undefined;
    const { resultBytes } = PROGRAM_TOOL_LIMITS;
    const bytes = Buffer.from(text);
    const isTooLarge = !isError && bytes.length > resultBytes;
    const reason = error ?? (isTooLarge ? 'result-too-large' : null);
    const record = await this.#services.store.call('finishToolCall', { callId, programId, reason });
    const tooLarge = `The tool ran, but its result takes more than ${resultBytes} bytes, which is the limit. Ask it for less.`;
    this.#end(callId, isTooLarge ? failure(tooLarge) : { text: cutUtf8(bytes, resultBytes), isError });
    return record;
  }

  /** Ends a call without its result. It never rejects. */
  async #giveUp(id: string, reason: IFailureReason): Promise<void> {
    const call = this.#open.get(id);
    if (!call) return;
    const { store, onFatal } = this.#services;
    await store.call('abandonToolCall', { id, reason }).then((record) => this.#end(id, call.explain(record)), onFatal);
  }

  #end(id: string, result: IAgentToolResult): void {
    this.#open.get(id)?.end(result);
    this.#open.delete(id);
    this.#wakePrograms();
  }

  #wakePrograms(): void {
    for (const look of this.#waits.values()) look();
  }
}

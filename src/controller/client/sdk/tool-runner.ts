import { AwakeTimer, deferred, ignore, onAbort } from '../../../shared/base/async.ts';
import { conflict, hasErrorCode } from '../../../shared/base/errors.ts';
import { BACKGROUND_REQUESTS } from '../../contracts/background.ts';
import type { IHqResult, IRequester } from '../../contracts/commands.ts';
import { PROGRAM_TOOL_LIMITS } from '../../contracts/limits.ts';
import { type IProgramTools, runTool } from './program-tools.ts';

/** How long to pause after a request has failed, as it does while no controller runs. */
const PAUSE_MS = 250;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

type IOffer = IHqResult<'tool-calls-wait'>['offered'][number];

/**
 * Runs the tools of one client's threads. While it has any, it keeps one request open on which the controller offers
 * calls, and goes on through the controller's restarts.
 */
export class ToolRunner {
  readonly #programId = crypto.randomUUID();
  readonly #request: IRequester;
  readonly #threads = new Map<string, IProgramTools>();
  /**
   * Each call that was offered, until the controller says that it is over. A call is taken up only when it is not here,
   * which keeps this program from running it twice.
   */
  readonly #known = new Map<string, AbortController>();
  readonly #closing = new AbortController();
  #waiting: AbortController | undefined;

  constructor(request: IRequester) {
    this.#request = request;
  }

  /** Runs a thread's calls with these functions from now on. With none, it stops taking that thread's calls. */
  supply(threadId: string, tools: IProgramTools | undefined): void {
    const wasSupplied = this.#threads.delete(threadId);
    if (tools && Object.keys(tools).length > 0) {
      if (this.#threads.size >= PROGRAM_TOOL_LIMITS.threads)
        throw conflict(
          `A client runs the tools of ${PROGRAM_TOOL_LIMITS.threads} threads at most. Close some of them.`,
        );
      this.#threads.set(threadId, tools);
    }
    if (wasSupplied === this.#threads.has(threadId)) return;
    if (this.#waiting) this.#waiting.abort();
    else void this.#serve();
  }

  /** Keeps the process running until the client is closed, or the signal aborts. */
  async standBy(signal: AbortSignal | undefined): Promise<void> {
    const over = deferred();
    const keepingAlive = setInterval(ignore, LONGEST_TIMER_MS);
    const stopWatching = [signal, this.#closing.signal].map((each) => onAbort(each, over.resolve));
    await over.promise;
    clearInterval(keepingAlive);
    for (const stop of stopWatching) stop();
  }

  close(): void {
    this.#closing.abort();
    for (const call of this.#known.values()) call.abort();
  }

  async #serve(): Promise<void> {
    while (!this.#closing.signal.aborted && (this.#threads.size > 0 || this.#known.size > 0)) {
      this.#waiting = new AbortController();
      const { signal } = this.#waiting;
      const lists = { threadIds: [...this.#threads.keys()], knownCallIds: [...this.#known.keys()] };
      const request = { kind: 'tool-calls-wait', programId: this.#programId, ...lists } as const;
      BACKGROUND_REQUESTS.add(request);
      try {
        const { result } = await this.#request(request, signal);
        for (const id of result.endedCallIds) {
          this.#known.get(id)?.abort();
          this.#known.delete(id);
        }
        for (const offer of result.offered) this.#take(offer).catch(ignore);
      } catch (error) {
        // A refusal would only be repeated. The model is then told that the program is away.
        if (hasErrorCode(error, 'JG_AGENT_HQ_ACCESS_DENIED', 'JG_AGENT_HQ_REQUEST_INVALID')) break;
        if (!signal.aborted) await new Promise<void>((resolve) => new AwakeTimer(PAUSE_MS, resolve).unref());
      }
    }
    this.#waiting = undefined;
  }

  async #take({ id: callId, threadId, name }: IOffer): Promise<void> {
    const tools = this.#threads.get(threadId);
    if (!tools || this.#known.has(callId)) return;
    const ending = new AbortController();
    this.#known.set(callId, ending);
    // Another program may have given the thread other tools since, and the call is then left to it.
    const tool = Object.hasOwn(tools, name) ? tools[name] : undefined;
    if (!tool) return;
    const call = { programId: this.#programId, callId };
    const { result: claim } = await this.#request({ kind: 'tool-call-claim', ...call });
    if (!claim.arguments) return;
    const outcome = await runTool(tool, claim.arguments, { callId, threadId, signal: ending.signal });
    // The tool has ended, so the news that its call is over must not abort its signal.
    if (this.#known.has(callId)) this.#known.set(callId, new AbortController());
    await this.#request({ kind: 'tool-call-finish', ...call, ...outcome });
  }
}

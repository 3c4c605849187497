import { AwakeTimer, deferred, type IDeferred } from '../../../shared/base/async.ts';
import { PROGRAM_TOOL_LIMITS } from '../../contracts/limits.ts';
import type { IToolCallRecord } from '../../contracts/program-tools/commands.ts';
import type { IToolDefinition } from '../../contracts/threads/setup.ts';
import type { IAgentToolResult } from '../../providers/port-tools.ts';
import type { IFailureReason } from './records.ts';

/** A recorded call whose result a model is waiting for. Its arguments and its result are only ever in memory. */
export class OpenCall {
  readonly identity: Pick<IToolCallRecord, 'id' | 'threadId' | 'name'>;
  readonly arguments: Record<string, unknown>;
  readonly result: IDeferred<IAgentToolResult> = deferred();
  /** The program that has claimed the call. */
  programId: string | undefined;
  readonly #waitMs: number;
  readonly #timeoutMs: number;
  readonly #giveUp: (reason: IFailureReason) => void;
  /** Runs while no program has the call, and while the one that has it is not connected. */
  #absence: AwakeTimer | undefined;
  #deadline: AwakeTimer | undefined;

  constructor(
    identity: OpenCall['identity'],
    args: Record<string, unknown>,
    { waitMs = PROGRAM_TOOL_LIMITS.waitMs, timeoutMs = PROGRAM_TOOL_LIMITS.timeoutMs }: IToolDefinition,
    giveUp: (reason: IFailureReason) => void,
  ) {
    this.identity = identity;
    this.arguments = args;
    this.#waitMs = waitMs;
    this.#timeoutMs = timeoutMs;
    this.#giveUp = giveUp;
    this.#absence = new AwakeTimer(waitMs, () => giveUp('program-away'));
  }

  start(programId: string): void {
    this.programId = programId;
    this.#deadline ??= new AwakeTimer(this.#timeoutMs, () => this.#giveUp('timeout'));
    this.programReturned();
  }

  programLeft(): void {
    this.#absence ??= new AwakeTimer(this.#waitMs, () => this.#giveUp('program-lost'));
  }

  programReturned(): void {
    this.#absence?.clear();
    this.#absence = undefined;
  }

  end(result: IAgentToolResult): void {
    this.#absence?.clear();
    this.#deadline?.clear();
    this.result.resolve(result);
  }

  /** What the model is told of this call when it has ended without the program's result. */
  explain({ reason, startedAt }: IToolCallRecord): IAgentToolResult {
    const causes: Partial<Record<IFailureReason, string>> = {
      'program-away': `The program that runs this tool is not connected, or did not take the call within ${this.#waitMs / 1000} seconds.`,
      'program-lost': 'The program that runs this tool went away during the call.',
      timeout: `The tool did not finish within ${this.#timeoutMs / 1000} seconds.`,
    };
    const effect =
      startedAt === null ? 'The tool did not run.' : 'It may have taken effect, so check before you repeat it.';
    return { text: `${(reason && causes[reason]) ?? 'The call was canceled.'} ${effect}`, isError: true };
  }
}

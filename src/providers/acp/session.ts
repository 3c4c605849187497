import type { IApprovalResponse } from '../../contracts/approvals.ts';
import { AGENT_TOOLS_SERVER } from '../../contracts/collaboration/bridge.ts';
import type { INativeLineage } from '../../contracts/threads.ts';
import { notSent, processEnded, promptGone } from '../native-cli.ts';
import type {
  IProviderCall,
  IProviderInput,
  IProviderSession,
  IProviderSessionEvents,
  ISessionRequest,
  ITurnStart,
} from '../port.ts';
import type { IProviderConfiguration } from '../port-reads.ts';
import { CANCELLED } from './connection.ts';
import { dialectOf } from './dialects.ts';
import type { IOpened, IOpening } from './opening.ts';
import { Selectors } from './selectors.ts';
import { AcpTurn, type ITurnPlace } from './turn.ts';

/** A thread's session, in a process of its own. */
export class AcpSession implements IProviderSession {
  readonly nativeId: string;
  readonly isReplacement: boolean;
  readonly lineage?: INativeLineage;
  readonly hasAgentTools: boolean;
  readonly selectors: Selectors;
  readonly #place: ITurnPlace;
  #turn: AcpTurn | undefined;
  #isClosing = false;

  constructor(
    { connection, handshake, cwd }: IOpening,
    { sessionId, state, transcript }: IOpened,
    { nativeId, forkOf }: ISessionRequest,
    events: IProviderSessionEvents,
    ownTools: readonly string[],
  ) {
    const spellings = ownTools.flatMap((name) => [
      `mcp__${AGENT_TOOLS_SERVER}__${name}`,
      `${AGENT_TOOLS_SERVER}_${name}`,
    ]);
    const isOwnTool = (name: string): boolean => spellings.includes(name);
    this.nativeId = sessionId;
    this.isReplacement = nativeId !== null && nativeId !== sessionId;
    if (forkOf) this.lineage = { sessionId, parentThreadId: null, forkedFromId: forkOf };
    this.hasAgentTools = ownTools.length > 0;
    this.selectors = new Selectors(connection, sessionId, state);
    this.#place = { connection, sessionId, cwd, dialect: dialectOf(handshake), events, transcript, isOwnTool };
    connection.listener = {
      update: (id, update): void => {
        if (id !== sessionId) return;
        this.selectors.take(update);
        this.#running?.take(update);
      },
      // A subagent asks under a session ID of its own. The process is this thread's alone, so the request is too.
      permission: async (request, signal) => this.#running?.permission(request, signal) ?? CANCELLED,
    };
    void connection.process.dying.then(() => this.#isClosing || events.dying());
    void connection.process.ended.then(async (end): Promise<void> => {
      // The SDK may still hold the answer to a turn that ended just before its process did.
      await connection.drained;
      if (!this.#isClosing) events.lost({ error: processEnded(connection.agent, end), isStopped: end.isStopped });
    });
  }

  get #running(): AcpTurn | undefined {
    return this.#turn?.isOver ? undefined : this.#turn;
  }

  async startTurn(input: IProviderInput, { requestId }: IProviderCall): Promise<ITurnStart> {
    await this.selectors.apply(input.settings).catch((error: unknown) => Promise.reject(notSent(error)));
    this.#turn = new AcpTurn(requestId, this.#place);
    await this.#turn.send(input);
    return { turnId: requestId };
  }

  async interrupt(turnId: string): Promise<void> {
    if (this.#running?.id !== turnId) return;
    this.#running.cancel();
    await this.#place.connection.caughtUp();
  }

  async reply(promptId: string, response: IApprovalResponse): Promise<void> {
    if (!this.#running) throw promptGone(this.#place.connection.agent, true);
    await this.#running.reply(promptId, response.kind === 'decision' ? response.decision : 'decline');
  }

  async readConfiguration(): Promise<IProviderConfiguration> {
    return this.selectors.configuration();
  }

  close(): Promise<void> {
    this.#isClosing = true;
    return this.#place.connection.close();
  }
}

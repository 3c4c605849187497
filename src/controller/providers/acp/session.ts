import { isDeepStrictEqual } from 'node:util';
import { AGENT_TOOLS_SERVER } from '../../contracts/tasks/bridge.ts';
import type { IApprovalResponse } from '../../contracts/threads/approvals.ts';
import type { INativeLineage } from '../../contracts/threads/threads.ts';
import { notSent, processEnded, promptGone } from '../cli-errors.ts';
import type {
  IAgentProcess,
  IProviderCall,
  IProviderInput,
  IProviderSession,
  IProviderSessionEvents,
  ISessionRequest,
  ITurnStart,
} from '../port.ts';
import type { IProviderConfiguration } from '../port-reads.ts';
import type { IAgentToolDescriptor } from '../port-tools.ts';
import { CANCELLED } from './connection.ts';
import { dialectOf } from './dialects.ts';
import { type IOpened, type IOpening, openSession } from './opening.ts';
import { Selectors } from './selectors.ts';
import type { Transcript } from './transcript.ts';
import { AcpTurn, type ITurnPlace } from './turn.ts';

/** What a session needs from its provider. */
export interface ISessionHost {
  events: IProviderSessionEvents;
  /** The tools that the session's bridge lists. */
  ownTools: readonly IAgentToolDescriptor[];
  /** What a new bridge would list for a thread that can use these tools. */
  toolsToOffer(usable: readonly IAgentToolDescriptor[]): readonly IAgentToolDescriptor[];
  /** Resolves once every process of this agent that is starting now has finished its handshake, or failed to. */
  startsEnded(): Promise<unknown>;
}

/** A thread's session, in a process of its own. */
export class AcpSession implements IProviderSession {
  readonly isReplacement: boolean;
  readonly lineage?: INativeLineage;
  readonly hasAgentTools: boolean;
  readonly transcript: Transcript | undefined;
  readonly #opening: IOpening;
  readonly #request: ISessionRequest;
  readonly #host: ISessionHost;
  #place!: ITurnPlace;
  #selectors!: Selectors;
  #turn: AcpTurn | undefined;
  #hasHistory: boolean;
  #isClosing = false;

  constructor(opening: IOpening, opened: IOpened, request: ISessionRequest, host: ISessionHost) {
    const { connection } = opening;
    const { sessionId } = opened;
    const { nativeId, forkOf } = request;
    const { events } = host;
    this.isReplacement = nativeId !== null && nativeId !== sessionId;
    if (forkOf) this.lineage = { sessionId, parentThreadId: null, forkedFromId: forkOf };
    this.hasAgentTools = host.ownTools.length > 0;
    this.transcript = opened.transcript;
    this.#opening = opening;
    this.#request = request;
    this.#host = host;
    this.#hasHistory = request.hasHistory;
    this.#attach(opened);
    void connection.process.dying.then(() => this.#isClosing || events.dying());
    void connection.process.ended.then(async (end): Promise<void> => {
      // The SDK may still hold the answer to a turn that ended just before its process did.
      await connection.drained;
      if (!this.#isClosing) events.lost({ error: processEnded(connection.agent, end), isStopped: end.isStopped });
    });
  }

  get nativeId(): string {
    return this.#place.sessionId;
  }

  get selectors(): Selectors {
    return this.#selectors;
  }

  ownsProcess({ rootPid }: IAgentProcess): boolean {
    return rootPid !== undefined && rootPid === this.#place.connection.process.pid;
  }

  get #running(): AcpTurn | undefined {
    return this.#turn?.isOver ? undefined : this.#turn;
  }

  async changeTools(tools: readonly IAgentToolDescriptor[]): Promise<boolean> {
    return isDeepStrictEqual(this.#host.toolsToOffer(tools), this.#host.ownTools);
  }

  async startTurn(input: IProviderInput, { requestId }: IProviderCall): Promise<ITurnStart> {
    this.#hasHistory ||= this.#turn?.isCompleted === true;
    try {
      // If the last prompt was refused for want of a sign-in, sign in before this one. The refused prompt is never sent
      // again.
      if (this.#turn?.wasSignedOut) await this.#place.connection.signIn();
      if (!this.#hasHistory && this.#place.dialect.dropsEmptySessions) await this.#renew();
      await this.#selectors.apply(input.settings);
    } catch (error) {
      throw notSent(error);
    }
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
    await this.#running.reply(promptId, response);
  }

  async readConfiguration(): Promise<IProviderConfiguration> {
    return this.selectors.configuration();
  }

  close(): Promise<void> {
    this.#isClosing = true;
    return this.#place.connection.close();
  }

  #attach({ sessionId, state }: IOpened): void {
    const { connection, handshake, cwd, savedNotices } = this.#opening;
    const { events, ownTools } = this.#host;
    const { transcript } = this;
    const isOwnTool = (name: string): boolean =>
      ownTools.some(
        ({ name: own }) => name === `mcp__${AGENT_TOOLS_SERVER}__${own}` || name === `${AGENT_TOOLS_SERVER}_${own}`,
      );
    this.#selectors = new Selectors(connection, sessionId, state);
    this.#place = {
      connection,
      sessionId,
      cwd,
      dialect: dialectOf(handshake),
      events,
      transcript,
      savedNotices,
      isOwnTool,
      currentModel: () => this.#selectors.current().model ?? null,
    };
    connection.listener = {
      update: (id, update): void => {
        if (id !== sessionId) return;
        this.#selectors.take(update);
        this.#running?.take(update);
      },
      // The request's session ID is not checked: a subagent asks under an ID of its own, and this process serves only
      // this thread.
      permission: async (request, signal) => this.#running?.permission(request, signal) ?? CANCELLED,
    };
  }

  /**
   * Checks that the agent still has the session saved, and otherwise starts a new one. Later turns of a session that
   * the agent has deleted could never be loaded.
   */
  async #renew(): Promise<void> {
    const { nativeId } = this;
    const settings = this.#selectors.current();
    await this.#host.startsEnded();
    this.#attach(await openSession(this.#opening, { ...this.#request, nativeId, forkOf: null, hasHistory: false }));
    if (this.nativeId !== nativeId) this.#host.events.replaced(this.nativeId);
    await this.#selectors.apply(settings);
  }
}

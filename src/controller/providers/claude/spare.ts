import { isDeepStrictEqual } from 'node:util';
import { awakeTimeout, ignore } from '../../../shared/base/async.ts';
import { isInsideAny } from '../../../shared/node/files.ts';
import type { IProviderSessionEvents, ISessionRequest } from '../port.ts';
import type { IProviderContext } from '../port-context.ts';
import type { ClaudeSession } from './session.ts';

/**
 * How long to wait before pre-starting another session, so that its start does not slow the first turn of the one that
 * was just handed to a thread.
 */
const REFILL_MS = 1000;
/**
 * How often an unused pre-started session is replaced. A process reads its settings and instructions only when it
 * starts.
 */
const RENEW_MS = 10 * 60_000;

type IOpener = (
  request: ISessionRequest,
  events: IProviderSessionEvents,
  signal: AbortSignal,
) => Promise<ClaudeSession>;
type IShape = Pick<
  ISessionRequest,
  | 'workspaceRoot'
  | 'settings'
  | 'mustStayInWorkspace'
  | 'isMetered'
  | 'env'
  | 'ownEnvNames'
  | 'worktreeEnvNames'
  | 'hiddenPaths'
  | 'mcpServers'
>;

interface ISpare {
  /** Resolves to the pre-started session, or to undefined if it could not start. */
  session: Promise<ClaudeSession | undefined>;
  /** Gets the session's events. */
  listener: Partial<IProviderSessionEvents>;
}

function relayTo(spare: ISpare): IProviderSessionEvents {
  return {
    turnStarted: (turn) => spare.listener.turnStarted?.(turn),
    turnCompleted: (outcome) => spare.listener.turnCompleted?.(outcome),
    item: (item) => spare.listener.item?.(item),
    delta: (delta) => spare.listener.delta?.(delta),
    itemDiscarded: (id) => spare.listener.itemDiscarded?.(id),
    steering: (progress) => spare.listener.steering?.(progress),
    prompt: (prompt) => spare.listener.prompt?.(prompt),
    promptExpired: (id) => spare.listener.promptExpired?.(id),
    backgroundWork: (isActive) => spare.listener.backgroundWork?.(isActive),
    permissionModeChanged: (mode) => spare.listener.permissionModeChanged?.(mode),
    replaced: (id) => spare.listener.replaced?.(id),
    checkCall: async (call) => (await spare.listener.checkCall?.(call)) ?? null,
    checkSpending: async (progress) => (await spare.listener.checkSpending?.(progress)) ?? null,
    noteSpending: (progress) => spare.listener.noteSpending?.(progress),
    denied: (denial) => spare.listener.denied?.(denial),
    dying: () => spare.listener.dying?.(),
    lost: (loss) => spare.listener.lost?.(loss),
  };
}

/** Keeps one session started ahead of need, with the workspace, settings and environment of the latest new thread. */
export class SpareSession {
  readonly #context: IProviderContext;
  readonly #open: IOpener;
  #shape: IShape;
  /** The tools of the latest new thread. A thread with others still gets the spare, whose tools can be changed. */
  #tools: ISessionRequest['tools'];
  #spare: ISpare | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isRefillDue = false;

  constructor(context: IProviderContext, open: IOpener, workspaceRoot: string) {
    this.#context = context;
    this.#open = open;
    this.#shape = {
      workspaceRoot,
      settings: {},
      mustStayInWorkspace: false,
      isMetered: false,
      env: context.env,
      ownEnvNames: [],
      worktreeEnvNames: [],
      hiddenPaths: [],
      mcpServers: {},
    };
    this.#tools = context.agentTools.descriptors;
    this.renew();
  }

  /**
   * Hands over the pre-started session for a new thread. Undefined when there is none, or it was started with other
   * settings.
   */
  async take(
    request: ISessionRequest,
    events: IProviderSessionEvents,
    signal: AbortSignal,
  ): Promise<ClaudeSession | undefined> {
    const { nativeId, forkOf, name, tools, hasHistory: _hasHistory, lostTurnIds: _lostTurnIds, ...shape } = request;
    // A session cannot be pre-started for a worktree, which lies outside the allowed roots, since each thread has a new
    // one.
    if (nativeId || forkOf || !isInsideAny(this.#context.allowedRoots, shape.workspaceRoot)) return undefined;
    const spare = isDeepStrictEqual(this.#shape, shape) ? this.#spare : undefined;
    if (spare) this.#spare = undefined;
    else this.#drop();
    this.#shape = shape;
    this.#tools = tools;
    // A running timer is not restarted, or a steady flow of new threads would put off pre-starting the next session for
    // ever.
    if (!this.#isRefillDue) this.#renewAfter(REFILL_MS);
    this.#isRefillDue = true;
    const session = await spare?.session;
    if (!spare || !session) return undefined;
    const adapting = session.rename(name, { requestId: '', signal }).then(() => session.changeTools(tools));
    if (!(await adapting.catch(() => false))) {
      await session.close();
      return undefined;
    }
    spare.listener = events;
    return session;
  }

  renew(): void {
    const { signal: closing, timeoutMs, log } = this.#context;
    this.#drop();
    this.#isRefillDue = false;
    if (closing.aborted) return;
    // A pre-started session that asks for approval or starts a turn is dropped, since it has no thread that could
    // answer.
    const giveUp = (): void => void (this.#spare === spare && this.#drop());
    const spare: ISpare = {
      session: Promise.resolve(undefined),
      listener: { prompt: giveUp, turnStarted: giveUp, dying: giveUp, lost: giveUp },
    };
    const request = {
      ...this.#shape,
      tools: this.#tools,
      name: 'spare',
      nativeId: null,
      forkOf: null,
      hasHistory: false,
      lostTurnIds: [],
    };
    spare.session = this.#open(request, relayTo(spare), AbortSignal.any([closing, awakeTimeout(timeoutMs)])).catch(
      (error: unknown): undefined => void (closing.aborted || log('The spare claude could not start', error)),
    );
    this.#spare = spare;
    this.#renewAfter(RENEW_MS);
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#drop();
  }

  #renewAfter(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.renew(), ms).unref();
  }

  #drop(): void {
    this.#spare?.session.then((session) => session?.close()).catch(ignore);
    this.#spare = undefined;
  }
}

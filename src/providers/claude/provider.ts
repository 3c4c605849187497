import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { HqError } from '../../contracts/errors.ts';
import { ignore, onAbort } from '../../platform/async.ts';
import type { IEnvironment } from '../../platform/environment.ts';
import { locateCli, runCli } from '../native-cli.ts';
import type {
  IAgentProvider,
  IAgentProviderFactory,
  IProviderCall,
  IProviderContext,
  IProviderSession,
  IProviderSessionEvents,
  ISessionRequest,
} from '../port.ts';
import { CLAUDE } from './cli.ts';
import { ClaudeSession } from './session.ts';

/** Runs one `claude` process for each open thread. */
class ClaudeProvider implements IAgentProvider {
  readonly #context: IProviderContext;
  readonly #path: string | undefined;
  readonly #sessions = new Set<ClaudeSession>();

  constructor(context: IProviderContext, path: string | undefined) {
    locateCli(CLAUDE, path, context.env);
    this.#context = context;
    this.#path = path;
  }

  async openSession(
    request: ISessionRequest,
    events: IProviderSessionEvents,
    call: IProviderCall,
  ): Promise<IProviderSession> {
    const resumed = request.nativeId ? await this.#launch('--resume', request.nativeId, request, events, call) : null;
    // The CLI saves a session only with its first input, so an unused one is simply made again under the same ID.
    const session =
      resumed ??
      (request.hasHistory
        ? null
        : await this.#launch('--session-id', request.nativeId ?? randomUUID(), request, events, call));
    if (session) return session;
    const message = `claude no longer has the transcript of session ${request.nativeId}. Start a new thread.`;
    throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { nativeRejection: true });
  }

  /** Gives null when there is no such session to resume. */
  async #launch(
    flag: '--resume' | '--session-id',
    nativeId: string,
    { workspaceRoot, name }: ISessionRequest,
    events: IProviderSessionEvents,
    { signal }: IProviderCall,
  ): Promise<ClaudeSession | null> {
    const context = this.#context;
    const path = locateCli(CLAUDE, this.#path, context.env);
    const session = new ClaudeSession({ context, path, cwd: workspaceRoot, args: [flag, nativeId] }, nativeId, events);
    this.#sessions.add(session);
    void session.ended.then((): void => {
      this.#sessions.delete(session);
      if (this.#sessions.size === 0) context.events.status({ state: 'idle' });
    });
    const stopWatching = onAbort(signal, () => void session.close().catch(ignore));
    try {
      context.events.status({ state: 'ready', version: await session.initialize(name) });
      return session;
    } catch (error) {
      await session.close();
      if (session.startupFailure === 'resume_target_not_found') return null;
      throw error;
    } finally {
      stopWatching();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions].map((session) => session.close()));
  }
}

export function claudeFactory(path: string | undefined): IAgentProviderFactory {
  return { id: CLAUDE.name, create: async (context: IProviderContext) => new ClaudeProvider(context, path) };
}

export async function isClaudeSignedIn(path: string, env: IEnvironment): Promise<boolean> {
  const { stdout } = await runCli(path, ['auth', 'status'], env);
  return z.object({ loggedIn: z.boolean() }).parse(JSON.parse(stdout)).loggedIn;
}

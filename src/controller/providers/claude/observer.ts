import { readdirSync } from 'node:fs';
import { z } from 'zod';
import { findExecutable } from '../../../shared/node/environment.ts';
import { realPathOf } from '../../../shared/node/files.ts';
import { watchDirectory } from '../../../shared/node/watch.ts';
import type { ISessionState } from '../../contracts/threads/threads.ts';
import { findProcess } from '../../system/process-table.ts';
import { parseCliJson, runCli } from '../cli-command.ts';
import type { IObservedSession, IObserverContext, ISessionObserver } from '../port-history.ts';
import { knownMembers, optionalText } from '../wire.ts';
import { CLAUDE, claudeDirectory, USER_SETTINGS_ONLY } from './cli.ts';
import type { OwnProcesses } from './own-processes.ts';

const RUN_MS = 10_000;
const RUN_BYTES = 1024 * 1024;
/** The shortest time between two runs of `claude agents` that file changes cause. */
const HINT_GAP_MS = 1000;
/** When two processes have one session, the state that comes first in this list is reported. */
const PRECEDENCE: readonly ISessionState[] = ['waiting', 'running', 'idle', 'unknown'];

/** An entry with no `pid` is not running, whatever its state says. */
const EntrySchema = z.object({
  pid: z.int().positive(),
  sessionId: z.string().min(1).max(256),
  cwd: z.string().startsWith('/'),
  id: optionalText,
  kind: optionalText,
  status: optionalText,
  state: optionalText,
});
type IEntry = z.infer<typeof EntrySchema>;
const ListingSchema = z.array(z.unknown()).pipe(knownMembers(EntrySchema) as z.ZodType<IEntry[], unknown[]>);

/** A background session that has answered still says `state: "working"`, so `status` comes first. */
function stateOf({ status, state }: IEntry): ISessionState {
  if (status === 'waiting' || status === 'blocked') return 'waiting';
  if (status === 'idle') return 'idle';
  return status === 'busy' || state === 'working' ? 'running' : 'unknown';
}

async function toObserved(entry: IEntry): Promise<IObservedSession> {
  const { sessionId, cwd, kind, id } = entry;
  return {
    nativeId: sessionId,
    workspaceRoot: await realPathOf(cwd),
    state: stateOf(entry),
    terminal: kind === 'background' ? { kind, attachId: id ?? sessionId } : { kind: 'interactive' },
  };
}

/**
 * Asks `claude agents --json` who has sessions open. Each CLI process also keeps a file named for its PID up to date.
 * That is undocumented, so a change to one is taken only as a hint to ask now.
 */
export class ClaudeObserver implements ISessionObserver {
  readonly #context: IObserverContext;
  readonly #path: string | undefined;
  readonly #own: OwnProcesses;
  readonly #closing = new AbortController();
  readonly #stopWatching: () => void;
  #latest: Promise<void> = Promise.resolve();
  /** When the latest run of `claude agents` began. Infinite while that run waits for the previous one to end. */
  #latestAt = Number.NEGATIVE_INFINITY;
  #hint: ReturnType<typeof setTimeout> | undefined;
  #pids: number[] = [];
  #isFailing = false;

  constructor(context: IObserverContext, path: string | undefined, own: OwnProcesses) {
    this.#context = context;
    this.#path = path;
    this.#own = own;
    const directory = claudeDirectory(context.env, 'sessions');
    const changed = (name: string | null): void => {
      try {
        if ((name === null ? readdirSync(directory) : [name]).some((each) => this.#isOthers(each))) this.#runSoon();
      } catch {
        // No CLI process has made the directory yet.
      }
    };
    this.#stopWatching = watchDirectory(directory, changed);
    changed(null);
  }

  refresh(maxAgeMs: number): Promise<void> {
    // A killed CLI process changes no file, so the watcher misses it. The listed PIDs are therefore checked too.
    const isOutdated = this.#hint || this.#pids.some((pid) => !findProcess(pid));
    return isOutdated || performance.now() - this.#latestAt >= maxAgeMs ? this.#run() : this.#latest;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#stopWatching();
    clearTimeout(this.#hint);
    await this.#latest;
  }

  #isOthers(fileName: string): boolean {
    const pid = Number(fileName.match(/^(\d+)\.json$/)?.[1]);
    return this.#pids.includes(pid) || (pid > 0 && !this.#own.has(pid));
  }

  #runSoon(): void {
    const delay = Math.min(HINT_GAP_MS, Math.max(0, this.#latestAt + HINT_GAP_MS - performance.now()));
    this.#hint ??= setTimeout(() => void this.#run(), delay).unref();
  }

  #run(): Promise<void> {
    clearTimeout(this.#hint);
    this.#hint = undefined;
    if (this.#latestAt === Number.POSITIVE_INFINITY) return this.#latest;
    this.#latestAt = Number.POSITIVE_INFINITY;
    this.#latest = this.#latest.then(async (): Promise<void> => {
      this.#latestAt = performance.now();
      try {
        await this.#list();
        this.#isFailing = false;
      } catch (error) {
        if (!this.#isFailing && !this.#closing.signal.aborted)
          this.#context.log('"claude agents --json" failed', error);
        this.#isFailing = true;
      }
    });
    return this.#latest;
  }

  /** Runs `claude agents` and reports its sessions. A run that fails, times out or cannot be parsed changes nothing. */
  async #list(): Promise<void> {
    const { env, report } = this.#context;
    const { signal } = this.#closing;
    const path = findExecutable(this.#path ?? CLAUDE.name, env);
    if (!path || signal.aborted) return;
    const limits = { timeout: RUN_MS, maxBuffer: RUN_BYTES, signal };
    const output = await runCli(CLAUDE, path, [USER_SETTINGS_ONLY, 'agents', '--json'], env, limits);
    if (!output.isSuccess) throw output.toError();
    const entries = parseCliJson(output, ListingSchema).filter(({ pid }) => !this.#own.has(pid));
    const sessions = await Promise.all(entries.map(toObserved));
    sessions.sort((a, b) => PRECEDENCE.indexOf(b.state) - PRECEDENCE.indexOf(a.state));
    this.#pids = entries.map(({ pid }) => pid).filter(findProcess);
    report([...new Map(sessions.map((session) => [session.nativeId, session])).values()]);
  }
}

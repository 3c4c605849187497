// Finds the project, and so the controller, of each folder that an editor names.

import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { ListSessionsRequest, ListSessionsResponse, SessionInfo } from '@agentclientprotocol/sdk';
import { HqError, invalidRequest } from '../../shared/base/errors.ts';
import { isInside, realPathOf } from '../../shared/node/files.ts';
import { createClient, type HqClient } from '../client/index.ts';
import { locate } from '../client/location.ts';
import type { IManagedThread } from '../contracts/threads/threads.ts';

const SESSIONS_PER_PAGE = 100;

export interface IProjectOptions {
  stateRoot: string | undefined;
  workspaceRoot: string | undefined;
  onWarning(message: string): void;
}

export interface IProject {
  hq: HqClient;
  stateRoot: string;
  /** The real path of the folder in which new threads work. */
  workspaceRoot: string;
}

export function workingDirectoryOf({ worktree, workspaceRoot }: IManagedThread): string {
  return worktree?.workingDirectory ?? workspaceRoot;
}

export class Projects {
  readonly #options: IProjectOptions;
  readonly #byFolder = new Map<string, IProject>();

  constructor(options: IProjectOptions) {
    this.#options = options;
  }

  /** The project that `run` would use in a folder. Its controller is started by the first request. */
  async at(cwd: string): Promise<IProject> {
    if (!isAbsolute(cwd) || !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
      throw invalidRequest(`cwd must be the absolute path of a folder, and "${cwd}" is not.`);
    const { onWarning, ...roots } = this.#options;
    const location = locate({ ...roots, cwd });
    const workspaceRoot = await realPathOf(location.workspaceRoot());
    const project = this.#byFolder.get(cwd) ?? {
      hq: createClient(location, { onWarning }),
      stateRoot: location.stateRoot,
      workspaceRoot,
    };
    this.#byFolder.set(cwd, project);
    return project;
  }

  /**
   * Lists the threads of a folder's project, most recently active first. Without a folder, it lists those of the
   * projects that the editor has named, or else of this process's own.
   */
  async listSessions({ cwd, cursor }: ListSessionsRequest): Promise<ListSessionsResponse> {
    const named = [...this.#byFolder.keys()];
    const sessions = new Map<string, SessionInfo & { updatedAt: string }>();
    for (const folder of cwd ? [cwd] : named.length > 0 ? named : [process.cwd()]) {
      const { hq, workspaceRoot } = await this.at(folder);
      for (const thread of await hq.threads.list()) {
        const isUsable = thread.state !== 'failed' && !thread.isArchived && !thread.worktree?.isRemoved;
        if (!isUsable || !isInside(workspaceRoot, thread.workspaceRoot)) continue;
        sessions.set(thread.id, {
          sessionId: thread.id,
          // An editor may keep only the sessions of the very folder that it asked about.
          cwd: thread.worktree?.workingDirectory ?? folder,
          title: thread.name,
          updatedAt: new Date(thread.updatedAt).toISOString(),
        });
      }
    }
    const all = [...sessions.values()].sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
    const start = cursor ? all.findIndex(({ sessionId }) => sessionId === cursor) : 0;
    if (start < 0) throw new HqError('JG_AGENT_HQ_CURSOR_INVALID', 'cursor must be a nextCursor of session/list.');
    const end = start + SESSIONS_PER_PAGE;
    return { sessions: all.slice(start, end), nextCursor: all[end]?.sessionId };
  }

  /** Waits until the prompts already sent are recorded, and then ends every wait. The turns go on. */
  async close(): Promise<void> {
    await Promise.all([...this.#byFolder.values()].map(({ hq }) => hq.close()));
  }
}

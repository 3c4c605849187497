// The sessions that one editor has open. A session's ID is its thread's.

import type { NewSessionRequest, ResumeSessionRequest } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { HqError, invalidRequest } from '../../shared/base/errors.ts';
import { isInside } from '../../shared/node/files.ts';
import { defaultProvider, isUuid, type Thread } from '../client/index.ts';
import { ProviderIdSchema } from '../contracts/primitives.ts';
import { RulesSchema, SessionSettingsSchema } from '../contracts/threads/settings.ts';
import type { Editor } from './editor.ts';
import { changeOfServers } from './mcp-servers.ts';
import type { IProject, Projects } from './projects.ts';
import { EditorSession } from './session.ts';
import type { ISettingsState } from './settings.ts';

/** What the command line chose. `rules` are for every turn that the editor sends, and the rest for each new thread. */
export const ThreadChoicesSchema = z.strictObject({
  provider: ProviderIdSchema.optional(),
  settings: SessionSettingsSchema.optional(),
  rules: RulesSchema.optional(),
  checkpoints: z.boolean().optional(),
});
export type IThreadChoices = z.infer<typeof ThreadChoicesSchema>;

/** Refuses the fields of capabilities that we do not advertise, which would otherwise be dropped in silence. */
function refuseUnsupported({ additionalDirectories, systemPrompt }: Partial<NewSessionRequest>): void {
  if (additionalDirectories?.length) throw invalidRequest('A session cannot have additionalDirectories.');
  if (systemPrompt) throw invalidRequest('A session cannot have a systemPrompt. Use --developer-instructions.');
}

export class EditorSessions {
  readonly #projects: Projects;
  readonly #choices: IThreadChoices;
  readonly #editorOf: (sessionId: string) => Editor;
  readonly #open = new Map<string, EditorSession>();

  constructor(projects: Projects, choices: IThreadChoices, editorOf: (sessionId: string) => Editor) {
    this.#projects = projects;
    this.#choices = choices;
    this.#editorOf = editorOf;
  }

  get(sessionId: string): EditorSession {
    const session = this.#open.get(sessionId);
    if (session) return session;
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', `Session ${sessionId} is not open. Load or resume it first.`);
  }

  async create(request: NewSessionRequest): Promise<ISettingsState & { sessionId: string }> {
    refuseUnsupported(request);
    const project = await this.#projects.at(request.cwd);
    const { provider = await defaultProvider(project.hq), settings, checkpoints } = this.#choices;
    const thread = await project.hq.threads.create({
      provider,
      settings,
      checkpoints,
      ...changeOfServers(request.mcpServers),
    });
    const session = await this.#attach(project, thread);
    return { sessionId: thread.id, ...(await session.readSettings()) };
  }

  /** Opens any thread of the folder's project, whoever created it. */
  async reopen(request: ResumeSessionRequest, isReplayed: boolean): Promise<ISettingsState> {
    refuseUnsupported(request);
    const project = await this.#projects.at(request.cwd);
    const thread = isUuid(request.sessionId) ? await project.hq.threads.get(request.sessionId) : undefined;
    if (thread?.id !== request.sessionId || !isInside(project.workspaceRoot, thread.workspaceRoot))
      throw new HqError('JG_AGENT_HQ_NOT_FOUND', `${project.workspaceRoot} has no session ${request.sessionId}.`);
    const session = await this.#attach(project, thread);
    if (request.mcpServers) await session.setMcpServers(request.mcpServers);
    return session.reopen(isReplayed);
  }

  async close(sessionId: string): Promise<void> {
    const session = this.get(sessionId);
    this.#open.delete(sessionId);
    await session.close();
  }

  async #attach(project: IProject, thread: Thread): Promise<EditorSession> {
    const record = await thread.read();
    const session =
      this.#open.get(thread.id) ??
      new EditorSession(project, thread, record, this.#editorOf(thread.id), this.#choices.rules);
    this.#open.set(thread.id, session);
    return session;
  }
}

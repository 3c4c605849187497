import type { McpServer } from '@agentclientprotocol/sdk';
import { HqError } from '../../../shared/base/errors.ts';
import { unsupported } from '../capabilities.ts';
import type { ISessionRequest } from '../port.ts';
import type { AcpConnection } from './connection.ts';
import { dialectOf } from './dialects.ts';
import { type IHandshake, type ISessionState, SessionStateSchema } from './frames.ts';
import type { SavedNotices } from './saved-notices.ts';
import { Replay, Transcript } from './transcript.ts';

export interface IOpened {
  sessionId: string;
  state: ISessionState;
  /** The conversation so far. Present only when all of it has been seen. */
  transcript?: Transcript;
}

/** A connection that has finished its handshake, and the folder of its session. */
export interface IOpening {
  connection: AcpConnection;
  handshake: IHandshake;
  cwd: string;
  mcpServers: McpServer[];
  savedNotices: SavedNotices;
}

function withNewId(answer: unknown): IOpened {
  const state = SessionStateSchema.required({ sessionId: true }).parse(answer);
  return { sessionId: state.sessionId, state };
}

export async function newSession({ connection, cwd, mcpServers }: IOpening): Promise<IOpened> {
  const answer = await connection.ask('session/new', { cwd, mcpServers }, 'to start a session');
  return { ...withNewId(answer), transcript: new Transcript() };
}

export async function loadSession(
  { connection, handshake, cwd, mcpServers, savedNotices }: IOpening,
  sessionId: string,
): Promise<Required<IOpened>> {
  if (!handshake.agentCapabilities?.loadSession) throw unsupported(connection.agent.name, 'loading a session');
  const replay = new Replay(dialectOf(handshake), cwd, savedNotices.read(sessionId));
  connection.listener = { update: (id, update) => id === sessionId && replay.take(update) };
  const answer = await connection.ask('session/load', { sessionId, cwd, mcpServers }, 'to load the session');
  return { sessionId, state: SessionStateSchema.parse(answer ?? {}), transcript: replay.end() };
}

/**
 * Loads a session's conversation. An agent may have saved nothing of a session in which no turn completed. The
 * conversation is then rebuilt from the notices that we saved for its turns.
 */
export async function readTranscript(opening: IOpening, sessionId: string): Promise<Transcript> {
  try {
    return (await loadSession(opening, sessionId)).transcript;
  } catch (error) {
    const turns = opening.savedNotices.read(sessionId);
    const isRefusal = error instanceof HqError && error.nativeRejection;
    if (!isRefusal || turns.length === 0 || turns.some(({ isCompleted }) => isCompleted)) throw error;
    return new Replay(dialectOf(opening.handshake), opening.cwd, turns).end();
  }
}

async function resumeSession(opening: IOpening, sessionId: string): Promise<IOpened> {
  const { connection, handshake, cwd, mcpServers } = opening;
  if (!handshake.agentCapabilities?.sessionCapabilities?.resume) return loadSession(opening, sessionId);
  try {
    const answer = await connection.ask('session/resume', { sessionId, cwd, mcpServers }, 'to resume the session');
    return { sessionId, state: SessionStateSchema.parse(answer ?? {}) };
  } catch (error) {
    // Qwen Code advertises a resume that it does not have.
    const isRefusal =
      error instanceof HqError && error.nativeRejection && error.code !== 'JG_AGENT_HQ_PROVIDER_SIGNED_OUT';
    if (!isRefusal || !handshake.agentCapabilities.loadSession) throw error;
    return loadSession(opening, sessionId);
  }
}

async function forkSession({ connection, cwd, mcpServers }: IOpening, sessionId: string): Promise<IOpened> {
  return withNewId(await connection.ask('session/fork', { sessionId, cwd, mcpServers }, 'to fork the session'));
}

/**
 * Creates, forks or resumes a session. Some agents save one only at its first prompt, so one that had none is made
 * afresh, under a new ID.
 */
export async function openSession(
  opening: IOpening,
  { nativeId, forkOf, hasHistory }: ISessionRequest,
): Promise<IOpened> {
  try {
    if (forkOf) return await forkSession(opening, forkOf);
    if (nativeId) return await resumeSession(opening, nativeId);
  } catch (error) {
    if (hasHistory || !(error instanceof HqError && error.nativeRejection)) throw error;
  }
  return newSession(opening);
}

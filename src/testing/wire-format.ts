import { randomBytes } from 'node:crypto';
import type { IModelRequest, IScriptedError, IScriptStep } from './script.ts';

export type IToolStep = Exclude<IScriptStep, { kind: 'say' | 'fail' | 'quota' | 'cut' | 'hang' }>;

/** Sends one server-sent event, which has no name when `type` is null. */
export type IEmit = (type: string | null, fields: object) => void;

/** How one model API spells requests and replies. */
export interface IWireFormat {
  /** Null for a request that is not part of a turn, such as one for a title. */
  read(body: unknown, path: string): IModelRequest | null;
  /** The next call of a step that takes several, such as waiting for a subagent. The script is not asked for it. */
  continuation?(body: unknown): ((emit: IEmit) => void) | undefined;
  error(status: number, error?: IScriptedError): object;
  quota(resetsAtSeconds: number): { body: object; headers: Record<string, string> };
  /** Starts a text reply, and returns the function that ends it. */
  beginText(emit: IEmit, body: unknown, parts: string[], stopReason?: string): () => void;
  toolCall(emit: IEmit, body: unknown, step: IToolStep): void;
}

/** The token counts that each scripted reply reports. The input includes the cached part. */
export const SCRIPTED_USAGE = { inputTokens: 100, cachedInputTokens: 20, outputTokens: 10 } as const;

export function wireId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString('hex')}`;
}

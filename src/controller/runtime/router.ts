import { invalidRequest, toHqError } from '../../shared/base/errors.ts';
import { parseInput } from '../../shared/base/parse.ts';
import { serializeRequest } from '../../shared/base/request-bounds.ts';
import { COMMANDS, HqRequestSchema, type IHandlers, type IHqRequest, type IHqResponse } from '../contracts/commands.ts';
import type { ICore } from '../core/index.ts';

/** Validates a request and answers it. Whatever it throws is an `HqError`. */
export type IRouter = (request: unknown, signal?: AbortSignal) => Promise<IHqResponse>;

/** Whether a request, not yet validated, is a subscription, a wait or a bridge's tool call, and so may last long. */
export function isWatch(request: unknown): boolean {
  const { kind, afterRevision } = (request ?? {}) as { kind?: unknown; afterRevision?: unknown };
  if (kind === 'inbox') return afterRevision !== undefined;
  return ['subscribe', 'action-wait', 'job-wait', 'batch-wait', 'tool-calls-wait', 'agent-tool'].includes(
    kind as string,
  );
}

/** Whether a request, not yet validated, only looks on, and so is no reason for an idle controller to stay. */
export function isPassive(request: unknown): boolean {
  const { kind, isPassive: isMarked } = (request ?? {}) as { kind?: unknown; isPassive?: unknown };
  return kind === 'inbox' || isMarked === true;
}

function parseRequest(input: unknown): IHqRequest {
  serializeRequest(input);
  const kind = (input as { kind?: unknown } | null)?.kind;
  if (typeof kind !== 'string' || !Object.hasOwn(COMMANDS, kind)) {
    throw invalidRequest(`A request must be an object whose "kind" is one of: ${Object.keys(COMMANDS).join(', ')}.`);
  }
  return parseInput(HqRequestSchema, input, 'request');
}

/**
 * Wraps the handling of a valid request. It may call `answer`, answer the request in another way, or throw to refuse
 * it.
 */
export type IRequestGuard = (
  request: IHqRequest,
  answer: () => Promise<unknown>,
  signal?: AbortSignal,
) => Promise<unknown>;

/** The named account that a request, or its action, chooses. */
function accountOf(request: IHqRequest): string | undefined {
  const fields = request.kind === 'action' ? request.action.command : request;
  return 'account' in fields ? fields.account : undefined;
}

export function createRouter(
  handlers: IHandlers,
  guard: IRequestGuard,
  { log, registry }: Pick<ICore, 'log' | 'registry'>,
): IRouter {
  return async (input: unknown, signal?: AbortSignal): Promise<IHqResponse> => {
    try {
      const request = parseRequest(input);
      const handler = handlers[request.kind] as (request: IHqRequest, signal?: AbortSignal) => Promise<unknown>;
      const { environments } = registry;
      const answer = (): Promise<unknown> => guard(request, () => handler(request, signal), signal);
      return {
        kind: request.kind,
        result: await environments.asAccount(accountOf(request) ?? environments.account, answer),
      } as IHqResponse;
    } catch (thrown) {
      const error = toHqError(thrown);
      if (error.cause !== undefined) log('A request failed', error);
      throw error;
    }
  };
}

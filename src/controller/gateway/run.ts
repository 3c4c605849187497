// `POST /api/run`: finds or creates a thread, sends it a prompt, and follows the turn, as the command `run` does.

import { parseAccept } from 'hono/utils/accept';
import { AwakeTimer, ignore, onAbort, settlesWithin } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import { parseInput } from '../../shared/base/parse.ts';
import { serializeRequest } from '../../shared/base/request-bounds.ts';
import { realPathOf } from '../../shared/node/files.ts';
import { findReceipt, isReceiptLost, threadForRun } from '../client/run-thread.ts';
import { HqClient, type Turn } from '../client/sdk/index.ts';
import type { IRequester } from '../contracts/commands.ts';
import { inDoubt, isInDoubt } from '../contracts/doubt.ts';
import { type IRunRequest, RUN_LIMITS, RunRequestSchema } from '../contracts/run/run.ts';
import type { IFrame } from './event-stream.ts';
import { runRequester } from './run-requester.ts';

export function parseRunRequest(fields: unknown): IRunRequest {
  // The limits on depth and size come first, as they do for any request to the controller.
  serializeRequest(fields);
  return parseInput(RunRequestSchema, fields, 'request');
}

/** Whether an Accept header prefers server-sent events to JSON. */
export function wantsStream(accept: string = ''): boolean {
  const preferred = parseAccept(accept.toLowerCase()).find(
    ({ type, q }) => q > 0 && (type === 'text/event-stream' || type === 'application/json'),
  );
  return preferred?.type === 'text/event-stream';
}

/** The frames of a streamed run: the input's receipt, the turn's events, and the outcome. */
export async function* runFrames(turn: Turn): AsyncGenerator<IFrame, void> {
  yield { event: 'accepted', data: await turn.accepted };
  for await (const data of turn) yield { data };
  yield { event: 'outcome', data: await turn.latest };
}

function timeUp(what: string): HqError {
  return new HqError('JG_AGENT_HQ_BUSY', `The time ran out before ${what}`, { reason: 'timeout' });
}

/** `waitTimer` runs out when the caller's wait does, and `startTimer` when the input should have been recorded. */
async function sendInput(
  hq: HqClient,
  request: IRunRequest,
  waitTimer: AwakeTimer,
  startTimer: AwakeTimer,
): Promise<Turn> {
  const {
    id,
    thread: name,
    provider,
    profile,
    workspaceRoot,
    settings: allSettings = {},
    env,
    mcpServers,
    metadata,
    ...rest
  } = request;
  const { prompt = '', skill, files, rules, outputSchema, timeoutMs: _timeoutMs, stream: _stream, ...choices } = rest;
  const { outputSchema: schemaSetting, ...settings } = allSettings;
  if (id && isReceiptLost(await findReceipt(hq, id))) return hq.turns.get(id);

  const setup = { env, mcpServers, metadata };
  const opening = threadForRun(hq, {
    inputId: id,
    thread: name,
    provider,
    profile,
    workspaceRoot,
    settings,
    choices,
    setup,
    rules,
  });
  if (!(await settlesWithin(opening, startTimer.remainingMs))) throw timeUp('the thread was ready. Nothing was sent.');
  const { thread, isNew, input } = await opening;

  const turn = thread.send(skill === undefined ? prompt : { skill, arguments: prompt }, {
    ...input,
    id,
    files,
    outputSchema: outputSchema ?? schemaSetting,
    timeoutMs: waitTimer.remainingMs,
  });
  if (!(await settlesWithin(turn.accepted, startTimer.remainingMs)))
    throw inDoubt(timeUp('the input was recorded.'), turn.id);
  await turn.accepted.catch(async (error: unknown): Promise<never> => {
    // Close a thread that was created for this input, or it would stay open with no turn to run.
    if (isNew && !isInDoubt(error)) await thread.close().catch(ignore);
    throw error;
  });
  return turn;
}

/**
 * Starts a run in the name of an operator, and resolves to its turn once the input is recorded. The caller must abort
 * `ended` in any case. That ends the wait for the turn, and never the turn.
 */
export async function startRun(
  controller: { request: IRequester },
  request: IRunRequest,
  operatorId: string,
  ended: AbortSignal,
): Promise<Turn> {
  const { timeoutMs = RUN_LIMITS.defaultTimeoutMs } = request;
  const waitTimer = new AwakeTimer(timeoutMs);
  const startTimer = new AwakeTimer(Math.max(timeoutMs, RUN_LIMITS.startMs));
  try {
    const workspaceRoot = request.workspaceRoot && (await realPathOf(request.workspaceRoot));
    const root = workspaceRoot ?? (await controller.request({ kind: 'status' })).result.allowedRoots[0] ?? '/';
    const hq = new HqClient(runRequester(controller, operatorId, ended), (path?: string): string => path ?? root);
    onAbort(ended, () => void hq.close());
    return await sendInput(hq, { ...request, workspaceRoot }, waitTimer, startTimer);
  } finally {
    waitTimer.clear();
    startTimer.clear();
  }
}

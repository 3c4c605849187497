// The tools that start, continue, follow and stop turns.

import { randomUUID } from 'node:crypto';
import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { settlesWithin } from '../../shared/base/async.ts';
import { HqError, toHqError } from '../../shared/base/errors.ts';
import type { Thread } from '../client/index.ts';
import { isInDoubt } from '../contracts/doubt.ts';
import { IdSchema, TextSchema, ThreadNameSchema } from '../contracts/primitives.ts';
import { DEFAULT_WAIT_SECONDS, followTurn, timeLeftMs, WaitSecondsSchema } from './follow-turn.ts';
import { findReceipt, type IRecordedInput, queuePrompt, startThread, steerTurn } from './inputs.ts';
import { OffsetSchema } from './text-page.ts';
import { defineTool, type ITool, type IToolCall, READ_ONLY, ThreadArgumentSchema } from './tool.ts';
import { type ITurnReport, isFailedTurn, TurnReportSchema } from './turn-report.ts';

const RUNS_AN_AGENT: ToolAnnotations = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };
const REPORTS_A_TURN = { output: TurnReportSchema, isFailure: isFailedTurn };

const KeySchema = z
  .string()
  .min(8)
  .max(128)
  .optional()
  .describe('A new UUID. Repeating the call with it, as after a timeout, runs nothing twice');

/**
 * Records an input and follows its turn. If it stays unknown whether the input was recorded, the error gives the key
 * with which to find out.
 */
async function sendAndFollow(
  call: IToolCall,
  { id: key = randomUUID(), waitSeconds }: { id?: string | undefined; waitSeconds: number },
  record: (key: string) => Promise<IRecordedInput>,
): Promise<ITurnReport> {
  const unknownOutcome = (cause: string): HqError =>
    new HqError(
      'JG_AGENT_HQ_UNAVAILABLE',
      `${cause} The prompt may have been sent. Repeat this call with the id "${key}", which runs nothing twice.`,
      { reason: 'in-doubt' },
    );
  const recording = record(key);
  if (!(await settlesWithin(recording, timeLeftMs(call, Math.max(waitSeconds, DEFAULT_WAIT_SECONDS)))))
    throw unknownOutcome('The thread is still opening, or waits for another to close.');
  const { thread, actionId } = await recording.catch((error: unknown): never => {
    throw isInDoubt(error) ? unknownOutcome(toHqError(error.cause).message) : error;
  });
  return followTurn(call, thread, actionId, { waitSeconds }).catch((error: unknown): never => {
    throw unknownOutcome(toHqError(isInDoubt(error) ? error.cause : error).message);
  });
}

/** The action ID of the turn that the caller named, which must be the thread's, or else of the thread's latest. */
export async function findTurn({ hq }: IToolCall, thread: Thread, named: string | undefined): Promise<string> {
  const receipt = named === undefined ? await thread.lastInput() : await findReceipt(hq, named);
  if (receipt?.threadId === thread.id) return receipt.id;
  throw new HqError('JG_AGENT_HQ_NOT_FOUND', `Thread ${thread.name} has no turn${named ? ` ${named}` : ''}.`);
}

export const TURN_TOOLS: Readonly<Record<string, ITool>> = {
  start_thread: defineTool({
    title: 'Start an agent',
    description:
      'Starts a coding agent in a new thread, gives it a prompt, and waits for its answer. The agent knows only the prompt and the workspace. If the wait ends first, the turn goes on.',
    annotations: RUNS_AN_AGENT,
    input: z.strictObject({
      prompt: TextSchema,
      name: ThreadNameSchema.optional().describe('For the thread. A name that is taken gets a suffix'),
      id: KeySchema,
      waitSeconds: WaitSecondsSchema,
    }),
    ...REPORTS_A_TURN,
    run: (call, input) => sendAndFollow(call, input, (key) => startThread(call, input.prompt, input.name, key)),
  }),
  send_message: defineTool({
    title: 'Continue a thread',
    description:
      "Sends a thread's agent another prompt, and waits for its answer. If a turn is running, this one is queued behind it.",
    annotations: RUNS_AN_AGENT,
    input: z.strictObject({
      thread: ThreadArgumentSchema,
      prompt: TextSchema,
      steer: z.boolean().default(false).describe('Add the prompt to the running turn instead'),
      id: KeySchema,
      waitSeconds: WaitSecondsSchema,
    }),
    ...REPORTS_A_TURN,
    run: async (call, input) => {
      const thread = await call.access.findDrivable(call.hq, input.thread);
      const send = input.steer ? steerTurn : queuePrompt;
      return sendAndFollow(call, input, (key) => send(call, thread, input.prompt, key));
    },
  }),
  wait_for_turn: defineTool({
    title: 'Wait for a turn',
    description: 'Waits until a turn ends or needs a person, and gives its status and answer.',
    annotations: READ_ONLY,
    input: z.strictObject({
      thread: ThreadArgumentSchema,
      turn: IdSchema.optional().describe("The thread's latest unless set"),
      waitSeconds: WaitSecondsSchema,
      offset: OffsetSchema,
    }),
    ...REPORTS_A_TURN,
    run: async (call, input) => {
      const thread = await call.access.findReadable(call.hq, input.thread);
      return followTurn(call, thread, await findTurn(call, thread, input.turn), input);
    },
  }),
  stop_turn: defineTool({
    title: 'Stop a turn',
    description:
      'Stops a running turn, or withdraws a queued one. What the agent has changed stays, and the thread can be continued.',
    annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: false },
    input: z.strictObject({
      thread: ThreadArgumentSchema,
      turn: IdSchema.optional().describe('The running one, or else the latest, unless set'),
    }),
    ...REPORTS_A_TURN,
    run: async (call, input) => {
      const thread = await call.access.findDrivable(call.hq, input.thread);
      const actionId = await findTurn(call, thread, input.turn ?? (await thread.read()).activeActionId ?? undefined);
      call.access.requireOwnTurn(actionId);
      // The turn's approvals expire as it stops, so none of them may end the wait for that.
      for (const { id } of await thread.approvals()) call.reportedApprovals.add(id);
      await (await call.hq.turns.get(actionId)).interrupt();
      return followTurn(call, thread, actionId, { waitSeconds: DEFAULT_WAIT_SECONDS });
    },
  }),
};

// What an MCP client is told about a turn: how it stands, its answer, and what to do next.

import { z } from 'zod';
import { revealed } from '../../shared/base/revealed.ts';
import { cutText } from '../../shared/base/text.ts';
import { answerCommands } from '../client/answer-commands.ts';
import type { IPendingApproval, ITurnOutcome, Thread } from '../client/index.ts';
import { ApprovalKindSchema } from '../contracts/threads/approvals.ts';
import { DenialSchema } from '../contracts/threads/denials.ts';
import { NextOffsetSchema, pageOfText } from './text-page.ts';
import type { IToolCall } from './tool.ts';

const MAX_LISTED = 8;
const TITLE_CHARACTERS = 500;

const WaitingSchema = z.object({
  kind: ApprovalKindSchema,
  title: z.string(),
  commands: z.object({ review: z.string(), accept: z.string(), decline: z.string() }).describe('For the person to run'),
});

export const TurnReportSchema = z.object({
  thread: z.string(),
  threadId: z.string(),
  turn: z.string().describe("The turn's ID"),
  status: z.enum([
    'completed',
    'still-running',
    'waits-for-a-person',
    'paused',
    'interrupted',
    'canceled',
    'failed',
    'uncertain',
  ]),
  advice: z.string().optional(),
  text: z.string().optional().describe("The agent's final message"),
  nextOffset: NextOffsetSchema.optional(),
  waitsFor: z.array(WaitingSchema).optional(),
  denials: z.array(DenialSchema).optional().describe('Calls that were not allowed to run'),
  failure: z.object({ code: z.string(), message: z.string() }).optional(),
});
export type ITurnReport = z.infer<typeof TurnReportSchema>;

const ADVICE: Partial<Record<ITurnReport['status'], string>> = {
  'still-running': 'The turn is still queued or running. Call wait_for_turn, and do not send the prompt again.',
  'waits-for-a-person':
    'The agent waits for a person, and no tool can answer for them. Show them the commands, and do not run those yourself. Then call wait_for_turn.',
  paused:
    'This input has not run, because the turn before it did not complete. Withdraw it with stop_turn, and send it again if it still applies.',
  canceled: 'The input was withdrawn before it ran.',
  uncertain:
    'The turn may have run, in whole or in part, and will not be sent again. Check read_diff and read_history before you repeat it.',
};

export function isFailedTurn({ status }: ITurnReport): boolean {
  return status === 'failed' || status === 'uncertain';
}

/**
 * An approval, without its diffs. A request to overwrite a file shows that file's lines, so the client could otherwise
 * read any file by having its agent ask to write it.
 */
function describeWaiting(approval: IPendingApproval, stateRoot: string): z.infer<typeof WaitingSchema> {
  const title = cutText(revealed(approval.presentation.title), TITLE_CHARACTERS);
  return { kind: approval.kind, title, commands: answerCommands(approval, stateRoot) };
}

/** Describes how a wait on a turn ended. `offset` chooses the page of the final message. */
export async function reportTurn(
  { stateRoot, reportedApprovals }: IToolCall,
  thread: Thread,
  { status: ending, actionId, text, denials, failure, isPruned }: ITurnOutcome,
  offset: number,
): Promise<ITurnReport> {
  const isAlive = ending === 'timeout' || ending === 'needs-approval';
  const pending = isAlive ? await thread.approvals() : [];
  const status = isAlive ? (pending.length > 0 ? 'waits-for-a-person' : 'still-running') : ending;
  for (const { id } of pending) reportedApprovals.add(id);
  const denied = denials
    .slice(0, MAX_LISTED)
    .map((each) => ({ ...each, title: cutText(each.title, TITLE_CHARACTERS) }));
  return {
    thread: thread.name,
    threadId: thread.id,
    turn: actionId,
    status,
    advice: isPruned ? "The turn's result has been pruned. read_history has its messages." : ADVICE[status],
    ...(text !== null && pageOfText(text, offset)),
    ...(pending.length > 0 && {
      waitsFor: pending.slice(0, MAX_LISTED).map((approval) => describeWaiting(approval, stateRoot)),
    }),
    ...(denied.length > 0 && { denials: denied }),
    ...(failure && { failure: { code: failure.code, message: failure.message } }),
  };
}

// Reads what Codex reports of a thread and of its subagents.

import { z } from 'zod';
import { ignore } from '../../../shared/base/async.ts';
import type { IApprovalResponse } from '../../contracts/threads/approvals.ts';
import type { IDenialEvents } from '../port-denials.ts';
import type { IModelSpending, ISpendingEvents } from '../port-spending.ts';
import type { IProviderAgentTools } from '../port-tools.ts';
import { describeAnswers } from '../readable.ts';
import { entryOf, optional, optionalText } from '../wire.ts';
import { answerToolCall } from './agent-tools.ts';
import type { AsyncQuestions } from './async-questions.ts';
import type { CodexConnection } from './connection.ts';
import { describeDeclined, type IItem, ItemSchema } from './items.ts';
import type { CodexLiveOutput, ITurnPlace } from './live-output.ts';
import { NOTICE_READERS } from './notices.ts';
import { type ITurn, TurnSchema } from './outcome.ts';
import type { CodexPrompts } from './prompts.ts';
import { readRequest } from './requests.ts';
import type { IRequestId, IServerMessage } from './rpc.ts';
import type { CodexSubagents } from './subagents.ts';
import type { CodexTurn } from './turn.ts';

const TurnParamsSchema = z.object({ turn: TurnSchema });
const ScopeSchema = z.object({
  threadId: optionalText,
  turnId: optionalText,
  item: optional(ItemSchema),
  requestId: optional(z.union([z.string(), z.number()])),
});

/** The state of one open thread, which the handlers of its notifications read and change. */
export interface IThreadState {
  readonly threadId: string;
  readonly connection: CodexConnection;
  readonly agentTools: IProviderAgentTools | undefined;
  readonly prompts: CodexPrompts;
  readonly questions: AsyncQuestions;
  readonly subagents: CodexSubagents;
  readonly output: CodexLiveOutput;
  readonly turn: CodexTurn | null;
  readonly isOurs: boolean;
  readonly events: IDenialEvents & ISpendingEvents;
  spendingOf(turn: CodexTurn): IModelSpending[];
  started(turn: ITurn): void;
  completed(turn: ITurn): void;
  messageRead(requestId: string): void;
}

/** A message, with the agent and the turn that it belongs to. */
interface IPlacedMessage extends ITurnPlace {
  params: unknown;
  item: IItem | undefined;
  requestId: IRequestId | undefined;
  /** The subagent that the message comes from. Undefined for the thread's own agent. */
  subagentId: string | undefined;
  output: CodexLiveOutput;
  /** The running turn, if the message belongs to it, as every message of a subagent does. */
  turn: CodexTurn | null;
  /**
   * Whether the message names the native turn that its thread is running. A resumed thread repeats the usage of an
   * earlier one.
   */
  isOfRunningTurn: boolean;
}

type IHandler = (thread: IThreadState, message: IPlacedMessage) => void;

function onItem(isFinished: boolean): IHandler {
  return (thread: IThreadState, message: IPlacedMessage): void => {
    const { item, turn, subagentId, output } = message;
    if (!item) return;
    thread.subagents.noteItem(item);
    if (item.clientId) thread.messageRead(item.clientId);
    output.item(item, message, isFinished);
    // Codex declines a command by itself when one of its own rules forbids it.
    if (isFinished && item.status === 'declined' && !thread.prompts.wasAsked(item.id))
      thread.events.denied({ turnId: message.turnId, title: describeDeclined(item) });
    if (!isFinished || !turn || subagentId) return;
    turn.record.addItem(item);
    if (item.questions.length > 0 && thread.isOurs) thread.questions.ask(item, turn.identity.turnId);
  };
}

/** The notifications that change a thread's state. Those that are only shown are in `NOTICE_READERS`. */
export const NOTIFICATION_HANDLERS: Readonly<Record<string, IHandler>> = {
  'turn/started': (thread, { params, subagentId, output }) => {
    const { turn } = TurnParamsSchema.parse(params);
    if (!subagentId) return thread.started(turn);
    output.turnStarted();
    thread.subagents.noteTurn(subagentId, turn.id);
    // A subagent that was given work at the last moment can begin after its turn has ended, and is then stopped.
    if (!thread.turn && thread.isOurs) thread.subagents.stopAll().catch(ignore);
  },
  'turn/completed': (thread, { params, subagentId, output, turnId }) => {
    const { turn } = TurnParamsSchema.parse(params);
    if (!subagentId) return thread.completed(turn);
    output.turnEnded(turnId);
    // A subagent's failure is shown as a notice. Codex only tells the parent that it has ended, and saves the error
    // nowhere that a person reads.
    if (turn.status === 'failed') {
      const text = `Subagent ${thread.subagents.nameOf(subagentId)} failed: ${turn.error?.message ?? 'Codex gave no reason.'}`;
      thread.output.notice({ kind: 'notice', text }, turnId);
    }
    thread.subagents.noteTurn(subagentId, null);
  },
  'item/started': onItem(false),
  'item/completed': onItem(true),
  'item/agentMessage/delta': (_thread, { params, output, turnId }) => output.delta(params, turnId),
  'thread/tokenUsage/updated': (thread, { params, turn, isOfRunningTurn }) => {
    if (!isOfRunningTurn || !turn) return;
    turn.record.addUsage(params);
    thread.events.noteSpending({ turnId: turn.identity.turnId, spending: thread.spendingOf(turn) });
  },
  'hook/completed': (_thread, { params, turn, subagentId }) => {
    if (!subagentId) turn?.record.addHookRun(params);
  },
  error: (_thread, { params, output, turnId }) => output.error(params, turnId),
  'serverRequest/resolved': ({ prompts }, { requestId }) => {
    if (requestId !== undefined) prompts.resolved(requestId);
  },
};

function receiveRequest(thread: IThreadState, id: IRequestId, method: string, message: IPlacedMessage): void {
  const { connection, agentTools, threadId, prompts } = thread;
  const { params, output, turnId } = message;
  const request = readRequest(method, params, (itemId: string) => output.changesOf(itemId));
  const toolResult = answerToolCall(agentTools, threadId, method, params);
  // Codex saves no item for a question that it waits for, or for the answer.
  const onReplied = (response: IApprovalResponse): void => {
    if (request?.kind !== 'question') return;
    output.addUnsaved({ kind: 'question', text: describeAnswers(request.presentation.questions, response) }, turnId);
  };
  prompts.noteAsked(params);
  if (request) prompts.receive(id, request, message, onReplied);
  else if (toolResult) void toolResult.then((result) => connection.respond(id, result));
  else if (thread.isOurs) connection.refuse(id);
}

function place(thread: IThreadState, params: unknown): IPlacedMessage {
  const { threadId, turnId: nativeTurnId = null, item, requestId } = ScopeSchema.parse(params);
  const subagentId = threadId === thread.threadId ? undefined : threadId;
  const runningId = subagentId ? thread.subagents.nativeTurnOf(subagentId) : thread.turn?.native?.id;
  const isOfRunningTurn = nativeTurnId !== null && nativeTurnId === runningId;
  const turn = subagentId || nativeTurnId === null || isOfRunningTurn ? thread.turn : null;
  const turnId = turn?.identity.turnId ?? (subagentId ? null : nativeTurnId);
  const output = subagentId ? thread.subagents.outputOf(subagentId) : thread.output;
  return { params, item, requestId, subagentId, output, turn, turnId, nativeTurnId, isOfRunningTurn };
}

export function receiveMessage(thread: IThreadState, { id, method, params }: IServerMessage): void {
  const message = place(thread, params);
  if (id !== undefined) {
    receiveRequest(thread, id, method, message);
    return;
  }
  entryOf(NOTIFICATION_HANDLERS, method)?.(thread, message);
  const notice = entryOf(NOTICE_READERS, method)?.(params);
  if (notice) message.output.notice(notice, message.turnId);
}

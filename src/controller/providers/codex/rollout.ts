// Reads from a rollout, which is Codex's file of a saved session, what the app-server leaves out: the commands and tool
// calls of a session in the older "legacy" format, and all of a newer session that was copied to this machine and has
// not been resumed since.

import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { z } from 'zod';
import { openFile } from '../../../shared/node/regular-file.ts';
import { readLines } from '../../system/file-lines.ts';
import { knownMembers, optionalNumber, optionalText } from '../wire.ts';
import { type IItem, PartSchema } from './items.ts';
import { CallSchema, type ICall, itemOfRecord, OutputSchema } from './rollout-items.ts';

const YIELD_BYTES = 1024 * 1024;
const CALL_TYPES: ReadonlySet<unknown> = new Set(['function_call', 'custom_tool_call', 'local_shell_call']);

const RecordSchema = z.object({
  type: z.string(),
  timestamp: optionalText,
  payload: z.looseObject({
    type: optionalText,
    id: optionalText,
    role: optionalText,
    turn_id: optionalText,
    message: optionalText,
    num_turns: optionalNumber,
  }),
});
type IPayload = z.infer<typeof RecordSchema>['payload'];

/** One thing that happened in a turn. A `message` only marks a position, since the app-server has its content. */
export type IStep = { at: number | undefined } & (
  | { kind: 'message' | 'gap' }
  | { kind: 'call'; call: ICall; output?: string }
  | { kind: 'item'; item: IItem }
);

export interface IRolloutTurn {
  /** The turn's ID. Undefined in the oldest session files, where each prompt begins a turn. */
  id: string | undefined;
  prompt?: string | undefined;
  /** The turn's status in the app-server's terms, which is `interrupted` for a turn with no recorded end. */
  status: string;
  startedAtMs: number | undefined;
  completedAtMs?: number | undefined;
  steps: IStep[];
  /** The model's own IDs of its messages, which are the ones that live items have. */
  messageIds: { text: string; id: string }[];
}

/** The content of one of Codex's session files, gathered a record at a time. */
export class Rollout {
  readonly turns: IRolloutTurn[] = [];
  /** Whether the conversation begins in another file, as that of a fork does. */
  isContinuation = false;
  /** Whether the model said anything, in whatever form that was saved. */
  hasReplies = false;
  readonly #lighten: (item: IItem) => IItem;
  readonly #calls = new Map<string, IStep & { kind: 'call' }>();
  #isTurnOpen = false;

  /** `lighten` may drop the bulky parts of each saved item before it is kept. */
  static async read(path: string, lighten: (item: IItem) => IItem): Promise<Rollout> {
    const rollout = new Rollout(lighten);
    using file = openFile(path);
    let yieldedAt = 0;
    for (const { start, value, isEnded } of readLines(file, 0)) {
      if (typeof value !== 'string') rollout.#add(value);
      else if (value === 'damaged' && isEnded) rollout.#addStep({ kind: 'gap', at: undefined });
      if (start - yieldedAt < YIELD_BYTES) continue;
      yieldedAt = start;
      await yieldToOthers();
    }
    return rollout;
  }

  private constructor(lighten: (item: IItem) => IItem) {
    this.#lighten = lighten;
  }

  #add(value: unknown): void {
    const { type, timestamp = '', payload } = RecordSchema.safeParse(value).data ?? {};
    if (!payload) return;
    const at = Date.parse(timestamp) || undefined;
    if (type === 'session_meta') this.isContinuation ||= Boolean(payload.history_base);
    else if (type === 'event_msg') this.#addEvent(payload, at);
    else if (type === 'response_item') this.#addModelItem(payload, at);
  }

  #addStep(step: IStep): void {
    const steps = this.turns.at(-1)?.steps;
    if (step.kind !== 'gap' || steps?.at(-1)?.kind !== 'gap') steps?.push(step);
  }

  #addEvent(payload: IPayload, at: number | undefined): void {
    const { type, turn_id: id, message } = payload;
    if (type === 'task_started' || (type === 'user_message' && !this.#isTurnOpen)) {
      this.turns.push({ id, status: 'interrupted', startedAtMs: at, steps: [], messageIds: [] });
      this.#isTurnOpen = type === 'task_started';
    }
    const turn = this.turns.at(-1);
    if (!turn) return;
    if (type === 'user_message') turn.prompt ??= message;
    if (type === 'user_message' || (type === 'agent_message' && message)) this.#addStep({ kind: 'message', at });
    else if (type === 'item_completed') {
      const item = itemOfRecord(payload.item);
      this.#addStep(item ? { kind: 'item', item: this.#lighten(item), at } : { kind: 'gap', at });
    } else if (type === 'task_complete' || type === 'turn_aborted') {
      if (type === 'task_complete') turn.status = payload.error ? 'failed' : 'completed';
      turn.completedAtMs = at;
      this.#isTurnOpen = false;
    } else if (type === 'thread_rolled_back') {
      this.turns.length = Math.max(0, this.turns.length - Math.max(0, Math.floor(payload.num_turns ?? 0)));
    }
  }

  #addModelItem(payload: IPayload, at: number | undefined): void {
    const { type, role, id } = payload;
    if (role === 'assistant') {
      this.hasReplies = true;
      const texts = knownMembers(PartSchema)
        .parse(payload.content)
        .map(({ text }) => text ?? '');
      if (id) this.turns.at(-1)?.messageIds.push({ text: texts.join(''), id });
    } else if (CALL_TYPES.has(type)) {
      const call = CallSchema.safeParse(payload).data;
      if (!call) return;
      const step = { kind: 'call', call, at } as const;
      this.#calls.set(call.call_id, step);
      this.#addStep(step);
    } else if (type?.endsWith('_output')) {
      const { call_id: callId = '', output } = OutputSchema.safeParse(payload).data ?? {};
      const step = this.#calls.get(callId);
      if (step) step.output = output;
    }
  }
}

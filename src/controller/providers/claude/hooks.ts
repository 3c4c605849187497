// Hooks that the controller answers itself, over the control channel. They are in no settings file, and a person's
// `disableAllHooks` leaves them on.

import { z } from 'zod';
import { entryOf } from '../wire.ts';
import type { ClaudeConnection } from './connection.ts';

export const HOOK_REQUEST = 'hook_callback';

const HookRequestSchema = z.object({ subtype: z.literal(HOOK_REQUEST), callback_id: z.string(), input: z.unknown() });

/** The hook handlers, by event. Each gets the hook's input, returns its output, and must not reject. */
export type IHookHandlers = Readonly<Record<string, (input: unknown) => Promise<object>>>;

/**
 * Blocks the CLI's own worktrees. A custom agent can ask for one in its own file, which no flag forbids. A hook that
 * returns no path makes that fail.
 */
export const REFUSE_WORKTREES: IHookHandlers = {
  WorktreeCreate: async (): Promise<object> => ({
    decision: 'block',
    reason: "This thread's diffs are taken in its own folder, so neither it nor a subagent may move to a worktree.",
  }),
};

/** Answers these hooks from now on. Gives the `hooks` field that registers them, in the first `initialize`. */
export function serveHooks(connection: ClaudeConnection, handlers: IHookHandlers): object {
  connection.serve((request: unknown): Promise<object> | undefined => {
    const { data } = HookRequestSchema.safeParse(request);
    return data && entryOf(handlers, data.callback_id)?.(data.input);
  });
  return Object.fromEntries(
    Object.keys(handlers).map((event) => [event, [{ hookCallbackIds: [event], onFailure: 'block' }]]),
  );
}

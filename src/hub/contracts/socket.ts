// The messages on the WebSocket at /v1/ws. Its subprotocols and close codes are in limits.ts.

import { z } from 'zod';
import type { IHubErrorBody } from './errors.ts';
import type { IHubEvent, IHubPage } from './events.ts';
import { CountSchema, IdSchema } from './fields.ts';

/** The one message that a client sends. */
export const SubscribeSchema = z.strictObject({
  type: z.literal('subscribe'),
  session_id: IdSchema,
  after_sequence: CountSchema,
});

/**
 * What the hub sends: `replay` pages, then `subscribed`, and then one message for each new event. That is an `event`
 * or, if the reader may not see the event, only a `cursor`.
 */
export type IHubSocketMessage =
  | ({ type: 'replay'; session_id: string } & IHubPage)
  | { type: 'subscribed'; session_id: string; cursor: number; content_revision: number }
  | { type: 'event'; cursor: number; event: IHubEvent }
  | { type: 'cursor'; cursor: number }
  | { type: 'error'; error: IHubErrorBody };

// The types of event in a session's log. This file imports no zod, so the page can use it.

/** The events that a conversation shows as messages, and that their authors can delete. */
export const MESSAGE_TYPES = ['human_chat', 'agent_request', 'agent_response'] as const;

export const EVENT_TYPES = [
  ...MESSAGE_TYPES,
  'agent_progress',
  'tool_call',
  'tool_result',
  'session_created',
  'session_updated',
  'message_deleted',
] as const;

export function isMessageType(type: string): boolean {
  return (MESSAGE_TYPES as readonly string[]).includes(type);
}

import { type ITodo, type IToolCall, TodoInputSchema } from './frames.ts';

/** Follows a step's text. A step with any other status is simply open. */
const REMARKS: ReadonlyMap<string | undefined, string> = new Map([
  ['in_progress', ' (in progress)'],
  ['cancelled', ' (canceled)'],
  ['blocked', ' (blocked)'],
]);

/** An agent's to-do list as a checklist. */
export function describeTodos(todos: readonly ITodo[]): string {
  const lines = todos.map(
    ({ content, status }) =>
      `- [${status === 'completed' ? 'x' : ' '}] ${content.trim().replace(/\s+/g, ' ')}${REMARKS.get(status) ?? ''}`,
  );
  return lines.join('\n') || 'The to-do list is empty.';
}

/** opencode sends no `plan`. Its list is the input of a tool call. */
export function todosIn({ name, title, rawInput }: IToolCall): ITodo[] | undefined {
  return /todo/i.test(name ?? title ?? '') ? TodoInputSchema.safeParse(rawInput).data?.todos : undefined;
}

// Presents the calls of Claude Code's built-in tools that are part of the conversation, such as starting a subagent.
// They would otherwise be shown as raw JSON.

import { describeTodos, type ITodo } from '../readable.ts';
import type { IItemContent } from '../stored-items.ts';
import { asList, asObject, asText, type IJsonObject } from './untyped-json.ts';

/** The ID under which a subagent's conversation is read as a session. */
export function subagentIdOf(sessionId: string, callId: string): string {
  return `${sessionId}.${callId}`;
}

function lines(...parts: unknown[]): string {
  return parts.map(asText).filter(Boolean).join('\n');
}

function describeQuestion(value: unknown): string {
  const { question, options } = asObject(value);
  return lines(question, ...asList(options).map((option) => `- ${asText(asObject(option).label)}`));
}

function todoList(todos: readonly unknown[]): Pick<IItemContent, 'kind' | 'text'> {
  const read = ({ content, status }: IJsonObject): ITodo => ({
    content: asText(content) ?? '',
    status: asText(status) ?? undefined,
  });
  return { kind: 'todo-list', text: describeTodos(todos.map(asObject).map(read)) };
}

/**
 * The item to show for a call of one of these built-in tools, in place of a plain tool call. Undefined for any other
 * tool.
 */
export function presentOwnTool(
  { id, name, input }: IJsonObject,
  sessionId: string | undefined,
): Pick<IItemContent, 'kind' | 'text' | 'subagentId'> | undefined {
  const fields = asObject(input);
  switch (name) {
    // Older versions call the Agent tool Task.
    case 'Task':
    case 'Agent': {
      const subagentId = sessionId && typeof id === 'string' ? subagentIdOf(sessionId, id) : undefined;
      return { kind: 'subagent', text: lines(fields.description, fields.prompt), subagentId };
    }
    case 'AskUserQuestion':
      return { kind: 'question', text: asList(fields.questions).map(describeQuestion).join('\n') };
    case 'TodoWrite':
      return todoList(asList(fields.todos));
    case 'TaskCreate':
      return todoList([{ content: fields.subject, status: 'pending' }]);
    case 'TaskUpdate':
      return fields.status === undefined || fields.status === 'deleted'
        ? undefined
        : todoList([{ content: fields.subject ?? `Task #${fields.taskId}`, status: fields.status }]);
    default:
      return undefined;
  }
}

/**
 * The text to show for the result of one of these built-in tools, without the instructions that the CLI adds for the
 * model.
 */
export function describeOwnResult(toolResult: unknown): string | undefined {
  const { status, agentId, content, answers, questions, newTodos } = asObject(toolResult);
  if (agentId !== undefined && status === 'async_launched') return 'Started in the background.';
  if (agentId !== undefined && Array.isArray(content)) return lines(...content.map((block) => asObject(block).text));
  if (questions !== undefined && answers !== undefined)
    return lines(...Object.entries(asObject(answers)).map(([question, answer]) => `${question}\nAnswer: ${answer}`));
  return newTodos === undefined ? undefined : 'The list was updated.';
}

/**
 * Extracts a subagent's report from the result text of an Agent call. For a nested subagent, that text is all that its
 * parent's transcript has.
 */
export function subagentReportIn(result: string): string | undefined {
  const [, indented] = /^\[Subagent hand-back\].*\n((?: {2}.*\n)*)agentId: /m.exec(result) ?? [];
  return indented?.replace(/^ {2}/gm, '').trimEnd();
}

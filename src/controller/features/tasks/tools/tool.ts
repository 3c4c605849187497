import { z } from 'zod';
import { printedBytes } from '../../../../shared/base/text.ts';
import { type IPage, pageFields } from '../../../contracts/primitives.ts';
import type { ICollaborationKind, ICollaborationResult } from '../../../contracts/tasks/commands.ts';
import type { ITaskServices } from '../services.ts';
import type { IToolScope } from '../store/tool-scope.ts';

/** One call of an agent tool, by an agent whose identity the controller has verified. */
export interface IToolContext {
  services: ITaskServices;
  agentId: string;
  /** The ID for the change that this call makes. */
  id: string;
  /** The task that the call is about. It throws unless the agent may use that now. */
  scope(): Promise<IToolScope>;
  /** Validates a command, and runs it as the agent. */
  run<Kind extends ICollaborationKind>(kind: Kind, fields: object): Promise<ICollaborationResult<Kind>>;
}

export interface ITool<Fields extends z.ZodRawShape = z.ZodRawShape> {
  description: string;
  /** The schema that a model is shown. The values are checked by the command that they become. */
  fields: Fields;
  run(args: z.infer<z.ZodObject<Fields>>, context: IToolContext): Promise<unknown>;
}

export function tool<Fields extends z.ZodRawShape>(
  description: string,
  fields: Fields,
  run: ITool<Fields>['run'],
): ITool {
  return { description, fields, run } as ITool;
}

export function text(description: string): z.ZodString {
  return z.string().describe(description);
}

export const IN_TASK = { taskId: text('Needed only if you are in several tasks').optional() };
export const LIST = { ...IN_TASK, ...pageFields };
/** The fields of every tool that changes something. */
export const CHANGE = {
  ...IN_TASK,
  id: text('A UUID. Repeat a call with the same one, and it takes effect once').optional(),
};

/** The size limit of a tool's result. With some models, Codex cuts the middle out of a longer one. */
export const RESULT_BYTES = 9000;

/**
 * Reads a page, and reads it again with a smaller size until it fits in a tool's result. `size` names the field that
 * limits the page.
 */
export async function fitted<Page>(
  read: (smaller: object) => Promise<Page>,
  size: 'limit' | 'maxBytes',
  sizeOf: (page: Page) => number,
): Promise<Page> {
  let page = await read({});
  while (printedBytes(page) > RESULT_BYTES && sizeOf(page) > 1)
    page = await read({ [size]: Math.max(1, Math.floor((0.9 * sizeOf(page) * RESULT_BYTES) / printedBytes(page))) });
  return page;
}

/** Runs a command in the agent's task. For a change, gives its result with the operation's ID. */
export async function runInTask(
  kind: ICollaborationKind,
  fields: object,
  context: IToolContext,
  isChange: boolean,
): Promise<unknown> {
  const { taskId } = await context.scope();
  const read = (smaller: object): Promise<unknown> => context.run(kind, { ...fields, ...smaller, taskId });
  if (!isChange) return fitted(read, 'limit', (page) => (page as Partial<IPage<unknown>>).data?.length ?? 0);
  const { operation } = await context.run(kind as 'message-publish', { ...fields, taskId, id: context.id });
  return { id: operation.id, ...operation.result };
}

/** A tool that is one command, with the same fields. */
export function commandTool(kind: ICollaborationKind, description: string, fields: z.ZodRawShape): ITool {
  return tool(description, fields, (args, context) => runInTask(kind, args, context, 'id' in fields));
}

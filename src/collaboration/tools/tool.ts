import { z } from 'zod';
import type { ICollaborationKind, ICollaborationResult } from '../../contracts/collaboration/commands.ts';
import { pageFields } from '../../contracts/primitives.ts';
import type { ICollaborationServices } from '../services.ts';
import type { IToolScope } from '../store/tool-scope.ts';

/** One call of a tool, by an agent whose identity the gateway has established. */
export interface IToolContext {
  services: ICollaborationServices;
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
  /** They tell a model what to send. The command that they become is what checks the values. */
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
/** A tool with these fields changes something. */
export const CHANGE = {
  ...IN_TASK,
  id: text('A UUID. Repeat a call with the same one, and it takes effect once').optional(),
};

/** Runs a command in the agent's task. For a change, gives its result with the operation's ID. */
export async function runInTask(
  kind: ICollaborationKind,
  fields: object,
  context: IToolContext,
  isChange: boolean,
): Promise<unknown> {
  const { taskId } = await context.scope();
  if (!isChange) return context.run(kind, { ...fields, taskId });
  const { operation } = await context.run(kind as 'message-publish', { ...fields, taskId, id: context.id });
  return { id: operation.id, ...operation.result };
}

/** A tool that is one command, with the same fields. */
export function commandTool(kind: ICollaborationKind, description: string, fields: z.ZodRawShape): ITool {
  return tool(description, fields, (args, context) => runInTask(kind, args, context, 'id' in fields));
}

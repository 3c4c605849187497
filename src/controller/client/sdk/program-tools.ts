// The tools that a program gives a thread, as the program writes them and as the controller is told of them.

import { invalidRequest } from '../../../shared/base/errors.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import { PROGRAM_TOOL_LIMITS } from '../../contracts/limits.ts';
import type { IJsonSchema } from '../../contracts/threads/settings.ts';
import type { IToolDefinition } from '../../contracts/threads/setup.ts';
import { convertSchema, describeIssues, type ITypedSchema, isTyped } from './output-schema.ts';

/** What a tool's `run` is told besides its input. */
export interface IToolContext {
  /** The call's ID, as `thread.toolCalls()` lists it. Use it as an idempotency key for whatever the tool calls. */
  callId: string;
  threadId: string;
  /** Aborts if the model stops waiting before `run` has ended, as after an interrupt or a timeout. */
  signal: AbortSignal;
}

type IInputOf<Schema> = Schema extends ITypedSchema<infer Input> ? Input : Record<string, unknown>;

/**
 * A function of your program that a thread's agent can call. Each call runs at most once.
 *
 * @example
 * const price: IProgramTool = { description: 'Reads the price of gold', run: async () => `${await readPrice()} EUR` };
 */
export interface IProgramTool<Schema = unknown> extends Omit<IToolDefinition, 'inputSchema' | 'isCheckedByProgram'> {
  /** A zod schema, which also types `run`, or a JSON Schema. It describes an object. A tool without one takes nothing. */
  inputSchema?: Schema | undefined;
  /** Returns the result for the model: a string as it is, and anything else as JSON. The model is told what it throws. */
  run(input: IInputOf<Schema>, context: IToolContext): unknown;
}

/** A program's tools, by name. */
export type IProgramTools<Schemas = Record<string, unknown>> = { [Name in keyof Schemas]: IProgramTool<Schemas[Name]> };

function typedSchemaOf({ inputSchema }: IProgramTool): ITypedSchema<unknown> | undefined {
  const schema = inputSchema as IJsonSchema | ITypedSchema<unknown> | undefined;
  return typeof schema === 'object' && schema !== null && isTyped(schema) ? schema : undefined;
}

function describeInput(name: string, tool: IProgramTool): Pick<IToolDefinition, 'inputSchema' | 'isCheckedByProgram'> {
  const typed = typedSchemaOf(tool);
  const { inputSchema = { type: 'object', properties: {} } } = tool;
  if (!typed) return { inputSchema: inputSchema as IJsonSchema };
  const { $schema: _dialect, ...json } = convertSchema(typed, 'draft-2020-12', `The inputSchema of ${name}`);
  return { inputSchema: json, isCheckedByProgram: true };
}

export function toDefinitions(tools: IProgramTools): Record<string, IToolDefinition> {
  const define = ([name, tool]: [string, IProgramTool]): [string, IToolDefinition] => {
    if (typeof tool?.run !== 'function') throw invalidRequest(`The tool ${name} needs a run function.`);
    const { run: _run, ...rest } = tool;
    return [name, { ...rest, ...describeInput(name, tool) }];
  };
  return Object.fromEntries(Object.entries(tools).map(define));
}

type IToolOutcome = Pick<IHqRequest<'tool-call-finish'>, 'text' | 'error'>;

function messageOf(thrown: unknown): string {
  const message = (thrown as Partial<Error> | null)?.message ?? thrown;
  return (typeof message === 'string' && message) || 'The tool failed.';
}

async function checkAndRun(tool: IProgramTool, args: object, context: IToolContext): Promise<IToolOutcome> {
  const parsed = (await typedSchemaOf(tool)?.['~standard'].validate(args)) ?? { value: args };
  if (parsed.issues)
    return {
      text: `The tool did not run, because its arguments are wrong: ${describeIssues(parsed.issues)}.`,
      error: 'invalid-arguments',
    };
  const result = await tool.run(parsed.value as Record<string, unknown>, context);
  try {
    return { text: typeof result === 'string' ? result : (JSON.stringify(result) ?? 'Done.') };
  } catch (error) {
    return {
      text: `The tool ran, but its result cannot be written as JSON: ${messageOf(error)}`,
      error: 'result-not-json',
    };
  }
}

/** Runs one call, and gives what the model is to be told. It never rejects. */
export async function runTool(tool: IProgramTool, args: object, context: IToolContext): Promise<IToolOutcome> {
  const { text, error } = await checkAndRun(tool, args, context).catch(
    (thrown: unknown): IToolOutcome => ({ text: messageOf(thrown), error: 'threw' }),
  );
  // One character past the limit is enough for the controller to refuse a result, and the rest may not fit in a request.
  return { text: text.slice(0, PROGRAM_TOOL_LIMITS.resultBytes + 1).toWellFormed(), error };
}

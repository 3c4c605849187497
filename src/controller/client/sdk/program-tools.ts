// The tools that a program gives a thread, as the program writes them and as the controller is told of them.

import { invalidRequest } from '../../../shared/base/errors.ts';
import { PROGRAM_TOOL_LIMITS } from '../../contracts/limits.ts';
import type { IJsonSchema } from '../../contracts/threads/settings.ts';
import type { IToolDefinition } from '../../contracts/threads/setup.ts';
import { type ITypedSchema, isTyped } from './output-schema.ts';

/** What a tool's `run` is told besides its input. */
export interface IToolContext {
  /** The call's ID, as `thread.toolCalls()` lists it. Use it as an idempotency key for whatever the tool calls. */
  callId: string;
  threadId: string;
  /** Aborts when no model waits for the result any more, as after an interrupt or a timeout. */
  signal: AbortSignal;
}

type IInputOf<Schema> = Schema extends ITypedSchema<infer Input> ? Input : Record<string, unknown>;

/**
 * A function of your program that a thread's agent can call. Each call runs at most once.
 *
 * @example
 * const price: IProgramTool = { description: 'Reads the price of gold', run: async () => `${await readPrice()} EUR` };
 */
export interface IProgramTool<Schema = unknown> extends Omit<IToolDefinition, 'inputSchema'> {
  /** A zod schema, which also types `run`, or a JSON Schema. It describes an object. A tool without one takes nothing. */
  inputSchema?: Schema | undefined;
  /** Returns the result for the model: a string as it is, and anything else as JSON. The model is told what it throws. */
  run(input: IInputOf<Schema>, context: IToolContext): unknown;
}

/** A program's tools, by name. */
export type IProgramTools<Schemas = Record<string, unknown>> = { [Name in keyof Schemas]: IProgramTool<Schemas[Name]> };

function toInputSchema(name: string, given: unknown = { type: 'object', properties: {} }): IJsonSchema {
  const schema = given as IJsonSchema | ITypedSchema<unknown>;
  if (typeof schema !== 'object' || schema === null || !isTyped(schema)) return schema;
  try {
    const { $schema: _dialect, ...json } = schema['~standard'].jsonSchema.input({ target: 'draft-2020-12' });
    return json;
  } catch (error) {
    const why = (error as Error).message;
    throw invalidRequest(
      `The inputSchema of ${name} cannot be turned into a JSON Schema, which needs zod 4.2 or later: ${why}`,
    );
  }
}

export function toDefinitions(tools: IProgramTools): Record<string, IToolDefinition> {
  const define = ([name, tool]: [string, IProgramTool]): [string, IToolDefinition] => {
    if (typeof tool?.run !== 'function') throw invalidRequest(`The tool ${name} needs a run function.`);
    const { run: _run, inputSchema, ...rest } = tool;
    return [name, { ...rest, inputSchema: toInputSchema(name, inputSchema) }];
  };
  return Object.fromEntries(Object.entries(tools).map(define));
}

async function parseArguments({ inputSchema }: IProgramTool, args: Record<string, unknown>): Promise<unknown> {
  const schema = inputSchema as IJsonSchema | ITypedSchema<unknown> | undefined;
  if (!schema || !isTyped(schema)) return args;
  // The controller has checked the JSON Schema, which cannot express a refinement, a default or a transform.
  const parsed = await schema['~standard'].validate(args);
  if (!parsed.issues) return parsed.value;
  const problems = parsed.issues.map(({ message }) => message).join('; ');
  throw new Error(`The tool did not run, because its arguments are wrong: ${problems}.`);
}

function toText(result: unknown): string {
  try {
    return typeof result === 'string' ? result : (JSON.stringify(result) ?? 'Done.');
  } catch (error) {
    throw new Error(`The tool ran, but its result cannot be written as JSON: ${(error as Error).message}`);
  }
}

/** Runs one call, and gives what the model is to be told. It never rejects. */
export async function runTool(
  tool: IProgramTool,
  args: Record<string, unknown>,
  context: IToolContext,
): Promise<{ text: string; isError: boolean }> {
  // One character past the limit is enough for the controller to refuse a result, and the rest may not fit in a request.
  const bounded = (text: string): string => text.slice(0, PROGRAM_TOOL_LIMITS.resultBytes + 1).toWellFormed();
  try {
    const input = (await parseArguments(tool, args)) as Record<string, unknown>;
    return { text: bounded(toText(await tool.run(input, context))), isError: false };
  } catch (error) {
    const message = (error as Partial<Error> | null)?.message ?? error;
    return { text: bounded((typeof message === 'string' && message) || 'The tool failed.'), isError: true };
  }
}

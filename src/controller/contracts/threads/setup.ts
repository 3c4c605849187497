// A thread's setup: the variables, MCP servers, tools and metadata that its creator gave it, beyond the CLI's own.

import { z } from 'zod';
import { LIMITS, PROGRAM_TOOL_LIMITS } from '../limits.ts';
import { WellFormedSchema } from '../primitives.ts';
import { AGENT_TOOLS_SERVER } from '../tasks/bridge.ts';
import { JsonSchemaSchema } from './settings.ts';

/** A record with a limited number of entries, whose names must match a pattern. `expected` describes that pattern. */
function named<Value extends z.ZodType>(
  value: Value,
  pattern: RegExp,
  expected: string,
): z.ZodRecord<z.ZodString, Value> {
  return z.record(z.string(), value).check(({ value: record, issues }): void => {
    const names = Object.keys(record);
    if (names.length > LIMITS.setupEntries)
      issues.push({ code: 'custom', input: names.length, message: `The limit is ${LIMITS.setupEntries} entries` });
    const wrong = names.find((name) => !pattern.test(name));
    if (wrong !== undefined)
      issues.push({ code: 'custom', input: wrong, path: [wrong.slice(0, 64)], message: `Expected ${expected}` });
  });
}

const ProcessTextSchema = WellFormedSchema.max(LIMITS.variableCharacters).regex(/^[^\0]*$/, 'Text holds a NUL');

const VARIABLE_NAME = /^(?!JG_AGENT_HQ_)[A-Za-z_]\w{0,255}$/;
const VARIABLE_NAME_RULE = "a variable's name of letters, digits and underscores that does not start with JG_AGENT_HQ_";

export const VariableNameSchema = z.string().regex(VARIABLE_NAME, `Expected ${VARIABLE_NAME_RULE}`);

const LocalMcpServerSchema = z.strictObject({
  type: z.literal('stdio').optional(),
  command: ProcessTextSchema.min(1),
  args: z.array(ProcessTextSchema).max(LIMITS.setupEntries).optional(),
  env: named(ProcessTextSchema, /^[^=\0]{1,256}$/, "a variable's name").optional(),
});

const RemoteMcpServerSchema = z.strictObject({
  /** `http`, the streamable HTTP transport, unless set. */
  type: z.enum(['http', 'sse']).optional(),
  url: z.url({ protocol: /^https?$/ }).max(LIMITS.variableCharacters),
  headers: named(
    ProcessTextSchema.regex(/^[^\r\n]*$/, 'A header has no line break'),
    /^[\w!#$%&'*+.^`|~-]{1,256}$/,
    "a header's name",
  ).optional(),
});

/** How to start or reach an MCP server, as in Claude Code's `.mcp.json`. */
export const McpServerConfigSchema = z.union([LocalMcpServerSchema, RemoteMcpServerSchema], {
  // The problems are those of the form that was plainly meant, since a union would only say that neither fits.
  error: ({ input, errors }): string => {
    const problems = errors[typeof input === 'object' && input !== null && 'url' in input ? 1 : 0] ?? [];
    const details = problems.map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
    return `Expected { command, args, env } or { url, headers, type }. ${details.join('; ')}`;
  },
});
export type IMcpServerConfig = z.infer<typeof McpServerConfigSchema>;

/** What the controller knows of a tool that a program runs. The function itself stays in the program. */
export const ToolDefinitionSchema = z.strictObject({
  description: WellFormedSchema.trim().min(1).max(PROGRAM_TOOL_LIMITS.descriptionCharacters),
  inputSchema: JsonSchemaSchema.refine(
    ({ type }) => type === 'object',
    'A tool takes an object, so the type of its schema must be "object". Put a union inside one',
  ),
  /** Leaves the check of the arguments to the program, whose own schema may allow more than `inputSchema` can say. */
  isCheckedByProgram: z.boolean().optional(),
  /** Tells the CLI that the tool changes nothing, so that it may run calls side by side, and in plan mode. */
  isReadOnly: z.boolean().optional(),
  /** How long a call waits for a program that is away. */
  waitMs: z.int().min(1).max(PROGRAM_TOOL_LIMITS.longestMs).optional(),
  /** How long a call may run. */
  timeoutMs: z.int().min(1).max(PROGRAM_TOOL_LIMITS.longestMs).optional(),
});
export type IToolDefinition = z.infer<typeof ToolDefinitionSchema>;

/**
 * The fields that give a thread its setup, or change it. In the first three, an entry replaces the one of the same name,
 * and null removes it. `tools` replaces all of the thread's tools.
 */
export const setupFields = {
  env: named(ProcessTextSchema.nullable(), VARIABLE_NAME, VARIABLE_NAME_RULE).optional(),
  mcpServers: named(
    McpServerConfigSchema.nullable(),
    new RegExp(`^(?!${AGENT_TOOLS_SERVER.replaceAll('-', '[-_]')}$|.*__)[A-Za-z\\d][\\w-]{0,63}$`, 'i'),
    `a name of up to 64 letters, digits, hyphens and single underscores, other than ${AGENT_TOOLS_SERVER}`,
  ).optional(),
  metadata: named(
    WellFormedSchema.max(LIMITS.metadataCharacters).nullable(),
    /^\P{C}{1,128}$/u,
    'a key of 1 to 128 printable characters',
  ).optional(),
  // A model's API takes names of 64 characters, of which the CLIs' prefix for our server uses 18.
  tools: named(
    ToolDefinitionSchema,
    /^(?!hq[-_]|.*__)[a-z][\w-]{0,45}$/i,
    'a name of up to 46 letters, digits, hyphens and single underscores that starts with a letter, and not with hq_',
  )
    .refine(
      (tools) =>
        new Set(Object.keys(tools).map((name) => name.replaceAll('-', '_'))).size === Object.keys(tools).length,
      'Two names differ only in a hyphen and an underscore, which Codex does not tell apart',
    )
    .optional(),
};
export type ISetupChange = z.infer<z.ZodObject<typeof setupFields>>;

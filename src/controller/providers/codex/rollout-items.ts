// Turns the records of a rollout, which is Codex's file of a saved session, into items of the shape that the app-server
// gives.

import { resolve } from 'node:path';
import { quote } from 'shell-quote';
import { z } from 'zod';
import { knownMembers, optional, optionalNumber, optionalText } from '../wire.ts';
import { type IItem, ItemSchema, PartSchema } from './items.ts';

const SHELL_TOOLS: ReadonlySet<string> = new Set(['exec_command', 'shell', 'shell_command', 'container.exec']);
const PATCH_COMMAND = /^\s*apply_patch\b/;
const PATCHED_FILE = /^\*\*\* (Add|Update|Delete) File: (.+)\n?/m;
/** The lines that Codex puts before a command's output when it gives that to the model. */
const OUTPUT_HEAD = /^(?:(?:Chunk ID|Wall time|Process |Exit code|Original token|Total output)[^\n]*\n)+Output:\n?/;
const EXIT_CODE = /(?:exited with code|Exit code:) (-?\d+)/;

const CommandSchema = optional(z.union([z.string(), z.array(z.string())]));
const ArgumentsSchema = z.object({ cmd: CommandSchema, command: CommandSchema, input: optionalText });
const OldOutputSchema = z.object({ output: z.string(), metadata: z.object({ exit_code: optionalNumber }) });

/** A tool call that the model made, as a rollout saves it. */
export const CallSchema = z.object({
  call_id: z.string(),
  name: z.string().catch('shell'),
  arguments: optionalText,
  input: optionalText,
  action: z.unknown().optional(),
});
export type ICall = z.infer<typeof CallSchema>;

/** The output of a tool call as the model got it, converted to text. */
export const OutputSchema = z.object({
  call_id: z.string(),
  output: z.union([
    z.string(),
    knownMembers(PartSchema).transform((parts) => parts.map(({ text }) => text ?? '[image]').join('\n')),
  ]),
});

const SavedItemSchema = z.looseObject({
  type: z.string(),
  client_id: optionalText,
  content: knownMembers(PartSchema.extend({ image_url: optionalText })),
  command: CommandSchema,
  aggregated_output: optionalText,
  exit_code: optionalNumber,
  changes: z
    .record(z.string(), z.object({ type: z.string(), content: optionalText, unified_diff: optionalText }))
    .catch({}),
});

function parsedOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function camelCase(name: string): string {
  return name.replace(/^.|_./g, (part) => (part.length === 1 ? part.toLowerCase() : part.slice(1).toUpperCase()));
}

function commandLine(command: string | string[] | undefined): string | undefined {
  if (!Array.isArray(command)) return command;
  const [program = '', flag, script] = command;
  if (program === 'apply_patch') return command.join('\n');
  const isScript = command.length === 3 && /^((\/usr)?\/bin\/)?(ba|z)?sh$/.test(program) && /^-l?c$/.test(flag ?? '');
  return isScript ? script : quote(command);
}

function readOutput(output: string): { text: string; exitCode: number | undefined } {
  const head = OUTPUT_HEAD.exec(output)?.[0] ?? '';
  const text = output.slice(head.length);
  const code = EXIT_CODE.exec(head)?.[1];
  const old = code === undefined ? OldOutputSchema.safeParse(parsedOrText(text)).data : undefined;
  if (old) return { text: old.output, exitCode: old.metadata.exit_code };
  return { text, exitCode: code === undefined ? undefined : Number(code) };
}

function changesIn(patch: string, cwd: string): object[] {
  const parts = (patch.split(/^\*\*\* End Patch/m)[0] ?? '').split(PATCHED_FILE).slice(1);
  const changes: object[] = [];
  for (let index = 0; index < parts.length; index += 3) {
    const [action = '', path = '', body = ''] = parts.slice(index, index + 3);
    const hunks = body.replace(/^\*\*\* .*\n?/gm, '').replace(/^(?!@@)/, '@@\n');
    const diff = action === 'Update' ? hunks : body.replace(/^\+/gm, '');
    changes.push({ path: resolve(cwd, path.trim()), diff, kind: { type: action.toLowerCase() } });
  }
  return changes;
}

/**
 * Builds an item from a tool call and its output, which is undefined if none was saved. Paths in a patch are relative
 * to `cwd`.
 */
export function itemOfCall(call: ICall, output: string | undefined, cwd: string): IItem {
  const { call_id: id, name } = call;
  const input = call.action ?? call.input ?? parsedOrText(call.arguments ?? '');
  const fields = ArgumentsSchema.safeParse(input).data;
  const command = SHELL_TOOLS.has(name) ? commandLine(fields?.cmd ?? fields?.command) : undefined;
  const { text, exitCode } = readOutput(output ?? '');
  const patch = name === 'apply_patch' ? (call.input ?? fields?.input) : PATCH_COMMAND.test(command ?? '') && command;
  const changes = patch ? changesIn(patch, cwd) : [];
  if (changes.length > 0) {
    const status = output === undefined ? undefined : /^Success\./m.test(text) ? 'completed' : 'failed';
    return ItemSchema.parse({ type: 'fileChange', id, changes, status });
  }
  if (command !== undefined) {
    const status = exitCode === undefined ? undefined : exitCode === 0 ? 'completed' : 'failed';
    return ItemSchema.parse({ type: 'commandExecution', id, command, aggregatedOutput: text, exitCode, status });
  }
  const result = output === undefined ? {} : { status: 'completed', contentItems: [{ type: 'inputText', text }] };
  return ItemSchema.parse({ type: 'dynamicToolCall', id, tool: name, arguments: input, ...result });
}

/** An item as a newer rollout saves it. Undefined for one that cannot be understood. */
export function itemOfRecord(record: unknown): IItem | undefined {
  const saved = SavedItemSchema.safeParse(record).data;
  if (!saved) return undefined;
  const parts = saved.content.map((part) => ({ ...part, type: camelCase(part.type), url: part.image_url }));
  const isAnswer = saved.type === 'AgentMessage';
  return ItemSchema.safeParse({
    ...Object.fromEntries(Object.entries(saved).map(([key, value]) => [camelCase(key), value])),
    type: camelCase(saved.type),
    ...(isAnswer && { text: parts.map(({ text }) => text ?? '').join('') }),
    content: isAnswer ? [] : parts,
    command: commandLine(saved.command),
    changes: Object.entries(saved.changes).map(([path, { type, content, unified_diff }]) => ({
      path,
      diff: content ?? unified_diff,
      kind: { type },
    })),
  }).data;
}

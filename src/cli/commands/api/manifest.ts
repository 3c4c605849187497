// Derives each request's flags from its schema. This runs at build time, as a macro, so the CLI never loads zod for it.

import { z } from 'zod';
import { COMMANDS } from '../../../controller/contracts/commands.ts';
import type { ICommandDeclaration } from '../../../controller/contracts/declaration.ts';
import {
  flagName,
  type IArgument,
  type IArgumentSet,
  type ICompletion,
  type IFlag,
  type IFlags,
} from '../../framework/index.ts';

type ISchema = z.core.JSONSchema.JSONSchema;

/** What the command line knows of one request. The keys of `flags` are the request's field names. */
export interface IManifestEntry {
  kind: string;
  summary: string;
  example: string;
  args: IArgumentSet;
  flags: IFlags;
}

/** The fields that the command fills in from the thread or session, or with a default. */
const DEFAULTED_FIELDS = ['provider', 'workspaceRoot'];

/** The request fields that may also be given as a command's only positional argument, in order of preference. */
const ARGUMENT_NAMES = {
  threadId: 'THREAD',
  actionId: 'ACTION_ID',
  approvalId: 'APPROVAL_ID',
  nativeId: 'SESSION',
  provider: 'PROVIDER',
};

/**
 * The requests that take no positional argument. Someone who types `login claude` or `thread list` means another
 * command, so the second word must not be read as an argument of these.
 */
const KINDS_WITHOUT_ARGUMENT = ['login', 'thread'];

const COMPLETIONS: Partial<Record<string, ICompletion>> = {
  threadId: 'thread',
  nativeId: 'thread',
  provider: 'provider',
};

function toFlag(field: string, schema: ISchema, isRequired: boolean): IFlag {
  const isList = schema.type === 'array';
  const choices = (isList ? (schema.items as ISchema).enum : schema.enum)?.map(String);
  const completes = COMPLETIONS[field];
  return {
    type: schema.type === 'integer' || schema.type === 'number' || schema.type === 'boolean' ? schema.type : 'string',
    description: schema.description ?? `The request's ${field}`,
    ...((field.endsWith('Id') || field === 'provider') && { valueHint: 'id' }),
    ...(field === 'workspaceRoot' && { valueHint: 'dir' }),
    ...(choices && { choices }),
    ...(completes && { completes }),
    ...(isList && { isRepeatable: true, isCommaSeparated: true }),
    ...(isRequired && !DEFAULTED_FIELDS.includes(field) && { isRequired }),
  };
}

function sampleValue(field: string, { type, choices, completes }: IFlag): string {
  if (completes) return completes === 'thread' ? 'flaky' : 'claude';
  if (field.endsWith('Id')) return '3f2a9c1e';
  return choices?.[0] ?? (type === 'string' ? flagName(field).toUpperCase() : '0');
}

function describeRequest(kind: string, { summary, fields }: ICommandDeclaration): IManifestEntry {
  const { properties = {}, required = [] } = z.toJSONSchema(z.object(fields), { io: 'input' });
  const flags = Object.entries(properties).map(
    ([field, schema]) => [field, toFlag(field, schema as ISchema, required.includes(field))] as const,
  );
  const [argumentField, name] =
    Object.entries(ARGUMENT_NAMES).find(
      ([field]) => required.includes(field) && !KINDS_WITHOUT_ARGUMENT.includes(kind),
    ) ?? [];
  const args: Record<string, IArgument> = {};
  const example = [kind];
  for (const [field, flag] of flags) {
    if (name && field === argumentField) {
      args[field] = {
        name,
        description: `In place of --${flagName(field)}`,
        ...(flag.completes && { completes: flag.completes }),
      };
      example.splice(1, 0, sampleValue(field, flag));
    } else if (flag.isRequired) {
      example.push(`--${flagName(field)}`, sampleValue(field, flag));
    }
  }
  return { kind, summary, example: example.join(' '), args, flags: Object.fromEntries(flags) };
}

export function describeRequests(): IManifestEntry[] {
  return Object.entries(COMMANDS).map(([kind, declaration]) => describeRequest(kind, declaration));
}

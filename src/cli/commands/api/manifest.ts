import { z } from 'zod';
import { COMMANDS } from '../../../controller/contracts/commands.ts';
import type { IFlag } from '../../framework/command.ts';

export interface IManifestEntry {
  kind: string;
  summary: string;
  /** By flag name: the request's field in kebab case. */
  flags: Record<string, IFlag & { field: string }>;
}

/** The CLI fills these in from the thread, or with its defaults. */
const DEFAULTED = ['provider', 'workspaceRoot'];

/** Called as a macro, so the CLI is built with this list in place of zod and the schemas. */
export function describeCommands(): IManifestEntry[] {
  return Object.entries(COMMANDS).map(([kind, { summary, fields }]): IManifestEntry => {
    const { properties = {}, required = [] } = z.toJSONSchema(z.object(fields), { io: 'input' });
    const flags = Object.entries(properties as Record<string, z.core.JSONSchema.JSONSchema>).map(([field, schema]) => {
      const type = schema.type === 'integer' ? 'number' : schema.type === 'boolean' ? 'boolean' : 'string';
      const isRepeatable = schema.type === 'array';
      const choices = isRepeatable ? (schema.items as z.core.JSONSchema.JSONSchema).enum : schema.enum;
      const valueHint = choices?.join('|') ?? (type === 'number' ? 'n' : field.endsWith('Id') ? 'id' : 'text');
      const flag = {
        field,
        type,
        valueHint,
        isRepeatable,
        description: schema.description ?? '',
        isRequired: required.includes(field) && !DEFAULTED.includes(field),
      };
      return [field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`), flag];
    });
    return { kind, summary, flags: Object.fromEntries(flags) };
  });
}

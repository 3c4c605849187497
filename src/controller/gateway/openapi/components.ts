// Collects the OpenAPI document's named schemas. Every object and every union of objects becomes one, so that a
// generated client has a type for each.

import type { z } from 'zod';
import { type IDirection, type ISchema, toJsonSchema } from './convert.ts';
import { memberName, pascalCase, schemaNames } from './names.ts';

const PREFIX = '#/components/schemas/';

function membersOf(schema: ISchema): ISchema[] {
  return (schema.oneOf ?? schema.anyOf ?? []) as ISchema[];
}

export function tagValues(schema: ISchema, tag: string): string[] {
  if (!schema.required?.includes(tag)) return [];
  const { const: only, enum: several = [] } = (schema.properties?.[tag] ?? {}) as ISchema;
  return (only === undefined ? several : [only]).map(String);
}

/** The field that tells the members of a union apart, if one does. */
function tagOf(members: ISchema[]): string | undefined {
  const isTag = (field: string): boolean => {
    const values = members.map((member) => tagValues(member, field));
    return values.every(({ length }) => length > 0) && new Set(values.flat()).size === values.flat().length;
  };
  return members.length > 1 ? Object.keys(members[0]?.properties ?? {}).find(isTag) : undefined;
}

function deservesName(schema: ISchema): boolean {
  const members = membersOf(schema);
  if (schema.properties || tagOf(members)) return true;
  return schema.title !== undefined && (schema.enum !== undefined || members.length > 0);
}

/** A page of `Task` is a `TaskPage`, whichever request returns it. */
function pageName({ properties = {} }: ISchema): string | undefined {
  const row = (properties.data as ISchema | undefined)?.items as ISchema | undefined;
  return row?.title && Object.keys(properties).join() === 'data,nextCursor' ? `${row.title}Page` : undefined;
}

export class Components {
  readonly #schemas = new Map<string, ISchema>();
  readonly #names = schemaNames();
  /** The names under which results were added. */
  readonly #outputNames = new Set<string>();

  /**
   * Adds a schema and its parts, and returns what to put in its place. `name` is for a schema that has none in the
   * contracts. Add every output before any input: a schema that differs between the two is then `NAME` and `NAMEInput`.
   */
  add(schema: z.ZodType, io: IDirection, name: string): ISchema {
    return this.#lift(toJsonSchema(schema, io, this.#names), io, name);
  }

  resolve({ $ref = '' }: ISchema): ISchema | undefined {
    return this.#schemas.get($ref.slice(PREFIX.length));
  }

  all(): Record<string, ISchema> {
    return Object.fromEntries([...this.#schemas].sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  #lift(schema: ISchema, io: IDirection, suggested: string): ISchema {
    const { title, description, default: fallback, ...bare } = schema;
    const use = { ...(description && { description }), ...(fallback !== undefined && { default: fallback }) };
    const isNamed = deservesName(schema);
    const name = (isNamed && title) || pageName(schema) || suggested;
    const lifted = this.#liftParts(bare, io, name);
    return { ...(isNamed ? this.#store(lifted, io, name) : lifted), ...use };
  }

  #liftParts(schema: ISchema, io: IDirection, name: string): ISchema {
    const { properties, items, additionalProperties: values } = schema;
    const lifted = { ...schema };
    if (properties) {
      const fields = Object.entries(properties).map(([field, part]) => {
        const suffix = field === 'data' && (part as ISchema).items ? '' : pascalCase(field);
        return [field, this.#lift(part as ISchema, io, `${name.replace(/Response$/, '')}${suffix}`)];
      });
      lifted.properties = Object.fromEntries(fields);
    }
    if (items) lifted.items = this.#lift(items as ISchema, io, `${name}Item`);
    if (typeof values === 'object') lifted.additionalProperties = this.#lift(values, io, `${name}Value`);
    return membersOf(schema).length > 0 ? { ...lifted, ...this.#liftUnion(schema, io, name) } : lifted;
  }

  #liftUnion(schema: ISchema, io: IDirection, name: string): ISchema {
    const members = membersOf(schema);
    const propertyName = tagOf(members);
    if (!propertyName) {
      // A nullable object has no name apart from the object's. Other members are named after a field that they require.
      const isNullable = members.filter(({ type }) => type !== 'null').length === 1;
      const nameOf = ({ required: [field] = [] }: ISchema): string =>
        isNullable ? name : field ? memberName(name, field) : `${name}Fields`;
      return { [schema.oneOf ? 'oneOf' : 'anyOf']: members.map((member) => this.#lift(member, io, nameOf(member))) };
    }
    const mapping: Record<string, string | undefined> = {};
    const references = members.map((member) => {
      const values = tagValues(member, propertyName);
      // A member's description is about the member itself, and not about this use of it, so it stays in the member.
      const { title = memberName(name, values[0] ?? ''), ...untitled } = member;
      const reference = this.#store(this.#liftParts(untitled, io, title), io, title);
      for (const value of values) mapping[value] = reference.$ref;
      return reference;
    });
    return { [schema.oneOf ? 'oneOf' : 'anyOf']: references, discriminator: { propertyName, mapping } };
  }

  #store(schema: ISchema, io: IDirection, wanted: string): ISchema {
    const fits = (name: string): boolean =>
      !this.#schemas.has(name) || JSON.stringify(this.#schemas.get(name)) === JSON.stringify(schema);
    const name = io === 'input' && this.#outputNames.has(wanted) && !fits(wanted) ? `${wanted}Input` : wanted;
    if (!fits(name)) throw new Error(`Two schemas of the OpenAPI document are named ${name}. Rename one in names.ts.`);
    if (io === 'output') this.#outputNames.add(name);
    this.#schemas.set(name, schema);
    return { $ref: `${PREFIX}${name}` };
  }
}

import type { IJsonSchema } from './settings.ts';

interface IProperty {
  type?: string;
  title?: string;
  description?: string;
  enum?: unknown[];
  oneOf?: { const?: unknown }[];
  anyOf?: { const?: unknown }[];
  items?: IProperty;
}

export interface IFormField extends IProperty {
  name: string;
  isRequired: boolean;
}

/** The fields of an MCP form, whose schema is an object of plain values or lists of choices. */
export function fieldsOf(schema: IJsonSchema): IFormField[] {
  const { properties = {}, required = [] } = schema as { properties?: Record<string, IProperty>; required?: string[] };
  return Object.entries(properties).map(([name, property]) => ({
    ...property,
    name,
    isRequired: required.includes(name),
  }));
}

export function choicesOf(property: IProperty): unknown[] | undefined {
  return (
    property.enum ??
    (property.oneOf ?? property.anyOf)?.map((choice) => choice.const) ??
    (property.items && choicesOf(property.items))
  );
}

/**
 * Converts typed text to a field's type. Text that does not convert is returned as it is, and the controller then
 * refuses it by the field's name.
 */
export function readField(field: IProperty, typed: string): unknown {
  const text = typed.trim();
  if (field.type === 'array')
    return text
      .split(',')
      .filter((part) => part.trim() !== '')
      .map((part) => readField(field.items ?? {}, part));
  if (field.type === 'boolean') return /^(y|yes|true)$/i.test(text) || (/^(n|no|false)$/i.test(text) ? false : text);
  if (field.type === 'number' || field.type === 'integer')
    return /^[-+]?\d*\.?\d+(e[-+]?\d+)?$/i.test(text) ? Number(text) : text;
  return choicesOf(field)?.find((choice) => String(choice).toLowerCase() === text.toLowerCase()) ?? text;
}

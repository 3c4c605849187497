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

/** An MCP form is an object of plain values, or of lists of choices. */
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

/** Gives what was typed the field's type. What does not convert stays text, for the controller to refuse by name. */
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

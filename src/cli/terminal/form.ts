import { choicesOf, fieldsOf, type IFormField, readField } from '../../controller/contracts/threads/forms.ts';
import type { IJsonSchema } from '../../controller/contracts/threads/settings.ts';
import { invalidRequest } from '../../shared/base/errors.ts';

export function describeField(field: IFormField): string {
  const kind =
    choicesOf(field)?.join(field.type === 'array' ? ', ' : ' or ') ??
    (field.type === 'boolean' ? 'yes or no' : (field.type ?? 'text'));
  const about = field.description ?? field.title;
  return `${field.name} (${kind}${field.isRequired ? '' : ', optional'})${about ? `: ${about}` : ''}`;
}

/** Parses `NAME=VALUE` pairs into the values of a form. */
export function readForm(schema: IJsonSchema, pairs: string[]): Record<string, unknown> {
  const fields = fieldsOf(schema);
  const readPair = (pair: string): [string, unknown] => {
    const [, name = '', value = ''] = pair.match(/^\s*(.*?)\s*=(.*)$/s) ?? [];
    const field =
      fields.find((each) => each.name === name) ??
      fields.find((each) => each.name.toLowerCase() === name.toLowerCase());
    if (!field)
      throw invalidRequest(
        `Answer a form with NAME=VALUE pairs. Its fields are: ${fields.map(describeField).join('; ')}.`,
      );
    return [field.name, readField(field, value)];
  };
  return Object.fromEntries(pairs.map(readPair));
}

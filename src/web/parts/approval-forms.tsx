import type { ComponentChildren, VNode } from 'preact';
import type { IAnswers } from '../../client/sdk/approvals.ts';
import type { IQuestion } from '../../contracts/approvals.ts';
import { choicesOf, fieldsOf, type IFormField, readField } from '../../contracts/forms.ts';
import type { IJsonSchema } from '../../contracts/settings.ts';

export function answersIn(form: FormData, questions: IQuestion[]): IAnswers {
  const answersTo = ({ id, allowsMultiple }: IQuestion): string[] => {
    const all = [...form.getAll(`choice ${id}`), ...form.getAll(`own ${id}`)].map(String).filter((each) => each.trim());
    return allowsMultiple ? all : all.slice(-1);
  };
  const answers = questions.map((each): [string, string[]] => [each.id, answersTo(each)]);
  if (answers.some(([, given]) => given.length === 0)) throw new Error('Answer every question.');
  return Object.fromEntries(answers);
}

function Choice({
  name,
  value,
  isMultiple,
  children,
}: {
  name: string;
  value: string;
  isMultiple: boolean;
  children?: ComponentChildren;
}): VNode {
  return (
    <label class="choice">
      <input {...(isMultiple ? { type: 'checkbox' } : { type: 'radio' })} name={name} value={value} />
      <span>
        {value} {children}
      </span>
    </label>
  );
}

export function Question({ id, question, options, allowsMultiple, allowsFreeText, isSecret }: IQuestion): VNode {
  const own = {
    name: `own ${id}`,
    autocomplete: 'off',
    'aria-label': 'Your own answer',
    placeholder: 'Your own answer',
  };
  return (
    <fieldset>
      <legend>{question}</legend>
      {options.map(({ label, description }) => (
        <Choice key={label} name={`choice ${id}`} value={label} isMultiple={allowsMultiple}>
          {description !== label && <small>{description}</small>}
        </Choice>
      ))}
      {allowsFreeText && (isSecret ? <input type="password" {...own} /> : <input type="text" {...own} />)}
    </fieldset>
  );
}

/** A field that is left empty is left out. */
export function contentIn(form: FormData, schema: IJsonSchema): Record<string, unknown> {
  const entries = fieldsOf(schema).flatMap((field): [string, unknown][] => {
    const given = form.getAll(field.name).map(String).filter(Boolean);
    const values = given.map((each) => readField(field.items ?? field, each));
    return values.length === 0 ? [] : [[field.name, field.type === 'array' ? values : values[0]]];
  });
  return Object.fromEntries(entries);
}

export function FormField({ field }: { field: IFormField }): VNode {
  const { name, title = name, description, type, isRequired } = field;
  const choices = type === 'boolean' ? ['Yes', 'No'] : choicesOf(field)?.map(String);
  const caption = (
    <>
      {title} {!isRequired && <small>optional</small>} {description && <small>{description}</small>}
    </>
  );
  if (!choices)
    return (
      <label class="field">
        <span>{caption}</span>
        <input type="text" name={name} required={isRequired} inputMode={type === 'string' ? 'text' : 'decimal'} />
      </label>
    );
  return (
    <fieldset>
      <legend>{caption}</legend>
      {choices.map((choice) => (
        <Choice key={choice} name={name} value={choice} isMultiple={type === 'array'} />
      ))}
    </fieldset>
  );
}

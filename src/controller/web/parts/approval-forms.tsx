// The forms for an agent's questions, and for an MCP server's requests for input.

import type { ComponentChildren, VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { revealed } from '../../../shared/base/revealed.ts';
import type { IAnswers } from '../../client/sdk/approvals.ts';
import type { IQuestion } from '../../contracts/threads/approvals.ts';
import { choicesOf, fieldsOf, type IFormField, readField } from '../../contracts/threads/forms.ts';
import type { IJsonSchema } from '../../contracts/threads/settings.ts';

/** The form value of the choice for a typed answer. Other choices use their index, so no label can collide with it. */
const OWN = 'own';

/** Reads the answers from a form. Typed text counts only while its own choice is checked. */
export function answersIn(form: FormData, questions: IQuestion[]): IAnswers {
  const answersTo = ({ id, options }: IQuestion): string[] =>
    (options.length === 0 ? [OWN] : form.getAll(`choice ${id}`))
      .map((choice) => (choice === OWN ? String(form.get(`own ${id}`) ?? '') : (options[Number(choice)]?.label ?? '')))
      .filter((each) => each.trim());
  const answers = questions.map((each): [string, string[]] => [each.id, answersTo(each)]);
  if (answers.some(([, given]) => given.length === 0)) throw new Error('Answer every question.');
  return Object.fromEntries(answers);
}

function Choice({
  name,
  value,
  label = value,
  isMultiple,
  children,
}: {
  name: string;
  value: string;
  label?: string;
  isMultiple: boolean;
  children?: ComponentChildren;
}): VNode {
  return (
    <label class="choice">
      <input {...(isMultiple ? { type: 'checkbox' } : { type: 'radio' })} name={name} value={value} />
      <span>
        {revealed(label)} {children}
      </span>
    </label>
  );
}

export function Question({ id, question, options, allowsMultiple, allowsFreeText, isSecret }: IQuestion): VNode {
  const ownChoice = useRef<HTMLInputElement>(null);
  const own = {
    name: `own ${id}`,
    autocomplete: 'off',
    'aria-label': 'Your own answer',
    placeholder: 'Your own answer',
    onInput(event: Event): void {
      if (ownChoice.current) ownChoice.current.checked = (event.currentTarget as HTMLInputElement).value !== '';
    },
  };
  const field = isSecret ? <input type="password" {...own} /> : <input type="text" {...own} />;
  return (
    <fieldset>
      <legend>{revealed(question)}</legend>
      {options.map(({ label, description }, index) => (
        <Choice key={label} name={`choice ${id}`} value={String(index)} label={label} isMultiple={allowsMultiple}>
          {description !== label && <small>{revealed(description)}</small>}
        </Choice>
      ))}
      {allowsFreeText &&
        (options.length === 0 ? (
          field
        ) : (
          <div class="choice own">
            <input
              ref={ownChoice}
              {...(allowsMultiple ? { type: 'checkbox' } : { type: 'radio' })}
              name={`choice ${id}`}
              value={OWN}
              aria-label="Something else"
            />
            {field}
          </div>
        ))}
    </fieldset>
  );
}

/** Reads the content of an MCP form, leaving out empty fields. */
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
      {revealed(title)} {!isRequired && <small>optional</small>} {description && <small>{revealed(description)}</small>}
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

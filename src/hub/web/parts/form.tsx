import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Problem } from '../../../shared/ui/states.tsx';
import { t } from '../state/language.ts';

/** Returns the value of a form's field, or the empty string. */
export type IEntered = (name: string) => string;

export interface IFormProps {
  action: string;
  submit(entered: IEntered): Promise<unknown>;
  children?: ComponentChildren;
}

/** A form that ignores a second submit while the first is running, and keeps its values if that fails. */
export function Form({ action, submit, children }: IFormProps): VNode {
  const work = useWork();
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement);
    work.run(() => submit((name) => String(data.get(name) ?? '')));
  };
  return (
    <form class="stack form" onSubmit={onSubmit}>
      {children}
      <Problem message={work.error} />
      <button type="submit" class="primary" aria-disabled={work.isBusy}>
        {action}
      </button>
    </form>
  );
}

export interface IFieldProps {
  label: string;
  name: string;
  type?: 'text' | 'email' | 'password';
  defaultValue?: string | undefined;
  autocomplete?: string;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  readOnly?: boolean;
}

export function Field({ label, type = 'text', ...rest }: IFieldProps): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      <input type={type as 'text'} required {...rest} />
    </label>
  );
}

export function Select({
  label,
  options,
  ...rest
}: {
  label: string;
  name: string;
  defaultValue?: string;
  options: [value: string, text: string][];
}): VNode {
  const [chosen, choose] = useState(rest.defaultValue ?? options[0]?.[0]);
  return (
    <label class="field">
      <span>{label}</span>
      <select name={rest.name} value={chosen} onChange={({ currentTarget }) => choose(currentTarget.value)}>
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** A modal dialog, which is open for as long as it is rendered. */
export function Dialog({
  title,
  close,
  children,
}: {
  title: string;
  close(): void;
  children: ComponentChildren;
}): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('input[type=text]')?.focus();
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={close}>
      <div class="stack">
        <div class="buttons">
          <h2 class="grow">{title}</h2>
          <button type="button" class="quiet" aria-label={t('Close')} onClick={() => dialog.current?.close()}>
            <Icon name="close" />
          </button>
        </div>
        {children}
      </div>
    </dialog>
  );
}

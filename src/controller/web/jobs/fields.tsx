// The fields that the forms for a job share, and how they are read.

import type { VNode } from 'preact';
import { parseLimits } from '../../contracts/jobs/amounts.ts';
import type { IJobLimits } from '../../contracts/jobs/options.ts';
import type { IRules } from '../../contracts/threads/settings.ts';

export function TextField({
  label,
  ...input
}: {
  label: string;
  name: string;
  placeholder?: string;
  defaultValue?: string | undefined;
  required?: boolean;
}): VNode {
  return (
    <label class="field grow">
      <span>{label}</span>
      <input type="text" {...input} />
    </label>
  );
}

export function Switch({ label, ...input }: { label: string; name: string; defaultChecked?: boolean }): VNode {
  return (
    <label class="choice">
      <input type="checkbox" {...input} /> {label}
    </label>
  );
}

const LIMIT_LABELS = { maxCost: 'Cost limit', maxTokens: 'Token limit', timeLimit: 'Time limit' };

export function textIn(form: FormData, name: string): string | undefined {
  return String(form.get(name) ?? '').trim() || undefined;
}

export function listIn(form: FormData, name: string, separator: string): string[] {
  return (textIn(form, name)?.split(separator) ?? []).map((each) => each.trim()).filter(Boolean);
}

/** `group` tells two sets of limits in one form apart. */
export function LimitFields({ group, legend }: { group: string; legend: string }): VNode {
  return (
    <fieldset class="buttons">
      <legend>{legend}</legend>
      <TextField label={LIMIT_LABELS.maxCost} name={`${group} maxCost`} placeholder="$5" />
      <TextField label={LIMIT_LABELS.maxTokens} name={`${group} maxTokens`} placeholder="2M" />
      <TextField label={LIMIT_LABELS.timeLimit} name={`${group} timeLimit`} placeholder="30m" />
    </fieldset>
  );
}

export function limitsIn(form: FormData, group: string): IJobLimits {
  const text = (name: string): string | undefined => textIn(form, `${group} ${name}`);
  return parseLimits(
    { maxCost: text('maxCost'), maxTokens: text('maxTokens'), timeLimit: text('timeLimit') },
    (key) => LIMIT_LABELS[key],
  );
}

export function RuleFields(): VNode {
  return (
    <div class="buttons">
      <label class="field grow">
        <span>Allow, a rule on each line</span>
        <textarea name="allow" rows={2} placeholder="file:**" autocapitalize="none" />
      </label>
      <label class="field grow">
        <span>Deny, a rule on each line</span>
        <textarea name="deny" rows={2} placeholder="command:git push" autocapitalize="none" />
      </label>
    </div>
  );
}

export function rulesIn(form: FormData): IRules {
  return {
    allow: listIn(form, 'allow', '\n'),
    deny: listIn(form, 'deny', '\n'),
    ...(form.has('isUnattended') && { unmatched: 'deny' as const }),
  };
}

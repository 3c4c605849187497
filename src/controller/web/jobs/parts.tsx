// What the views of jobs share.

import type { VNode } from 'preact';
import { Badge } from '../../../shared/ui/states.tsx';
import { remarksOn, stateLabel } from '../../contracts/jobs/job-state.ts';
import type { IJob } from '../../contracts/jobs/jobs.ts';
import { inPageWords } from '../state/wording.ts';

export function timeText(time: number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}

export function JobBadge({ job }: { job: IJob }): VNode {
  // A blocked job only waits for others, so it does not get the colour of a blocked plan.
  return job.state === 'blocked' ? <span class="badge plain">waits its turn</span> : <Badge state={stateLabel(job)} />;
}

export function Remarks({ job }: { job: IJob }): VNode {
  const remarks = [
    ...(job.state === 'blocked' ? [`It starts after ${job.needs.join(', ')}.`] : []),
    ...remarksOn(job),
    ...(job.resumesAt === null ? [] : [`It goes on at ${timeText(job.resumesAt)}.`]),
  ];
  return (
    <>
      {remarks.map((remark) => (
        <p key={remark} class="remark clamped" title={remark}>
          {inPageWords(remark)}
        </p>
      ))}
    </>
  );
}

interface IChoiceProps<Value> {
  label: string;
  value: Value;
  options: readonly (readonly [value: Value, label: string])[];
  choose(value: Value): void;
}

export function Choice<Value>({ label, value, options, choose }: IChoiceProps<Value>): VNode {
  const onChange = ({ currentTarget }: { currentTarget: HTMLSelectElement }): void =>
    choose((options[currentTarget.selectedIndex] as [Value, string])[0]);
  return (
    <select aria-label={label} onChange={onChange}>
      {options.map(([each, text]) => (
        <option key={text} selected={each === value}>
          {text}
        </option>
      ))}
    </select>
  );
}

// What the parts of the Changes view share.

import type { ComponentChildren, VNode } from 'preact';
import { revealedLine } from '../../../shared/base/revealed.ts';
import type { IWork } from '../../../shared/ui/hooks.ts';
import { Problem } from '../../../shared/ui/states.tsx';

export const TOO_MANY_FILES = 'There are more files than this page can list, so use the command line.';

export interface IPanelProps {
  threadId: string;
  work: IWork;
  /** Runs a change and shows its outcome. The files are compared again even if the change was refused. */
  change(act: () => Promise<string>): Promise<void>;
  /** The buttons that open a review. */
  children: ComponentChildren;
}

export function Warnings({ of: { warnings } }: { of: { warnings: string[] } }): VNode {
  return (
    <>
      {warnings.map((warning) => (
        <Problem key={warning} message={revealedLine(warning)} />
      ))}
    </>
  );
}

export function Field({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the children are the control.
    <label class="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

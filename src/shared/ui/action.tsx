import type { ComponentChildren, VNode } from 'preact';
import type { IWork } from './hooks.ts';

export interface IActionProps {
  work: IWork;
  act(): Promise<unknown>;
  class?: string;
  /** If set, the person must confirm this question before the button acts. */
  question?: string;
  children: ComponentChildren;
}

/**
 * A button that runs `act`, and does nothing while an earlier run is under way. It ignores the second click of a double
 * click, which may have been aimed at a button that was in the same place.
 */
export function Action({ work, act, question, ...rest }: IActionProps): VNode {
  const onClick = ({ detail }: MouseEvent): void => {
    if (detail < 2 && (question === undefined || confirm(question))) work.run(act);
  };
  return <button type="button" aria-disabled={work.isBusy} onClick={onClick} {...rest} />;
}

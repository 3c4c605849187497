import type { ComponentChildren, VNode } from 'preact';
import type { IWork } from './hooks.ts';

export interface IActionProps {
  work: IWork;
  act(): Promise<unknown>;
  class?: string;
  /** Asked before anything is done. */
  question?: string;
  children: ComponentChildren;
}

/** A button that acts once, however often it is clicked. The second click of a pair may land on what has taken its place. */
export function Action({ work, act, question, ...rest }: IActionProps): VNode {
  const onClick = ({ detail }: MouseEvent): void => {
    if (detail < 2 && (question === undefined || confirm(question))) work.run(act);
  };
  return <button type="button" aria-disabled={work.isBusy} onClick={onClick} {...rest} />;
}

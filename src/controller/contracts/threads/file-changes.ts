import { revealed } from '../../../shared/base/revealed.ts';
import type { IFileChange } from './approvals.ts';

const VERBS: Record<IFileChange['action'], string> = {
  create: 'Create',
  change: 'Change',
  move: 'Move',
  delete: 'Delete',
};

/** A change's heading, such as `Move a.txt to b.txt`. */
export function headingOf({ action, path, toPath }: IFileChange): string {
  return `${VERBS[action]} ${path}${toPath === undefined ? '' : ` to ${toPath}`}`;
}

/** A change's diff, for a person. The CR of a line's end is left out, since a note says where line ends change. */
export function revealedDiff({ diff }: IFileChange): string {
  return revealed(diff.replaceAll('\r\n', '\n'));
}

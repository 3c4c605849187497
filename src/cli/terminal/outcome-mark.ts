import type { ILiveItem } from '../../controller/contracts/threads/items.ts';

const MARKS = { succeeded: '✓', failed: '✗', denied: '⊘ Denied' };

export function outcomeMark(outcome: ILiveItem['outcome']): string {
  return MARKS[outcome ?? 'succeeded'];
}

import { expect, test } from 'bun:test';
import { mentionsIn } from './mentions.ts';

const JO = { user_id: 'jo', display_name: 'Jo' };
const JO_ANN = { user_id: 'jo-ann', display_name: 'Jo Ann' };

test('of two names that start at one place, the longer is the mention', () => {
  expect(mentionsIn('@Jo Ann and @Jo', [JO, JO_ANN])).toEqual([
    { user_id: 'jo-ann', start: 0, end: 7 },
    { user_id: 'jo', start: 12, end: 15 },
  ]);
});

test('a name inside an address or a longer word, or one that was not picked, is plain text', () => {
  expect(mentionsIn('mail@Jo, @Joe and @Max', [JO])).toEqual([]);
});

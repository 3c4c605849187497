import { expect, test } from 'bun:test';
import { inPageWords } from './wording.ts';

test.each([
  [
    'Thread a is running a turn. Wait for it or interrupt it, or use queue for input.',
    'Thread a is running a turn. Wait for it or interrupt it.',
  ],
  [
    'The checkout is on dev, and not on main. Switch to that, or merge with --into dev.',
    'The checkout is on dev, and not on main. Switch the project to that branch first.',
  ],
  ['There is no remote origin. Add it, or name another with --remote.', 'There is no remote origin. Add it.'],
  ['It has ignored files. With --force it is removed anyway.', 'It has ignored files.'],
  [
    'It is cut off. Run "jg-agent-hq plan repair --abandon".',
    'It is cut off. Run "jg-agent-hq plan repair --abandon".',
  ],
  ['The check failed. Its output:\nUsage. Try --help.', 'The check failed. Its output:\nUsage. Try --help.'],
  ['Invalid request. work.agents: Too small: expected array to have >=2 items', 'Agents needs at least 2.'],
  [
    'Invalid request. work.concurrency: Invalid input: expected number, received null',
    'Jobs at once needs a whole number.',
  ],
])('%j is reworded', (message, wanted) => {
  expect(inPageWords(message)).toBe(wanted);
});

// The commands that start work at set times.
import { defineCommand, type IArgument, type ITopic } from '../../framework/index.ts';
import { SCHEDULE_FLAGS } from './flags.ts';

const SCHEDULE = {
  name: 'SCHEDULE',
  description: "A schedule's name or ID",
  isRequired: true,
} as const satisfies IArgument;

const schedules = (): Promise<typeof import('./schedules.ts')> => import('./schedules.ts');
const service = (): Promise<typeof import('./service.ts')> => import('./service.ts');

export const TIMING_COMMANDS: ITopic['commands'] = {
  'schedule add': defineCommand({
    summary: 'Start a job or a batch by a cron expression, or once at a time',
    details: 'No run overlaps the last, and times that were missed become one run.',
    examples: [
      'schedule add "Update the dependencies" --cron "0 2 * * 1" --worktree --check "npm test"',
      'schedule add --at 23:00 --batch night.md --jobs 3',
    ],
    suggestFor: ['cron', 'at'],
    args: { prompt: { name: 'PROMPT', description: 'What to ask. Piped input is appended', isRest: true } },
    flags: SCHEDULE_FLAGS,
    load: async () => (await schedules()).add,
  }),
  'schedule list': defineCommand({
    summary: 'List the schedules, with their next time and last run',
    examples: ['schedule list'],
    load: async () => (await schedules()).list,
  }),
  'schedule pause': defineCommand({
    summary: 'Keep a schedule from running',
    examples: ['schedule pause nightly'],
    args: { schedule: SCHEDULE },
    load: async () => (await schedules()).pause,
  }),
  'schedule resume': defineCommand({
    summary: 'Let a paused schedule go on from its next time',
    examples: ['schedule resume nightly'],
    args: { schedule: SCHEDULE },
    load: async () => (await schedules()).resume,
  }),
  'schedule remove': defineCommand({
    summary: 'Remove a schedule. A run that has begun goes on',
    examples: ['schedule remove nightly'],
    args: { schedule: SCHEDULE },
    load: async () => (await schedules()).remove,
  }),
  'schedule run': defineCommand({
    summary: "Start a schedule's work now, besides its set times",
    examples: ['schedule run nightly'],
    args: { schedule: SCHEDULE },
    load: async () => (await schedules()).run,
  }),
  'service install': defineCommand({
    summary: "Have systemd or launchd start this project's controller when work is due",
    details:
      'Due work is a schedule whose time has come, or a job that has not ended. The service looks once a minute.',
    examples: ['service install'],
    suggestFor: ['systemd', 'launchd', 'daemon'],
    flags: { dryRun: { type: 'boolean', description: "Print the service's files, and install nothing" } },
    load: async () => (await service()).install,
  }),
  'service uninstall': defineCommand({
    summary: 'Remove that service',
    examples: ['service uninstall'],
    load: async () => (await service()).uninstall,
  }),
  'service wake': defineCommand({
    summary: 'Start the controller if work is due',
    details: 'The service runs it.',
    examples: ['service wake'],
    load: async () => (await service()).wake,
  }),
};

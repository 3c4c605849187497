// The commands for the configuration files.

import { defineCommand, type ITopic } from '../../framework/index.ts';
import { PROFILE_FLAG, YES_FLAG } from '../flags.ts';

const commands = (): Promise<typeof import('./config.ts')> => import('./config.ts');

export const CONFIG_TOPIC: ITopic = {
  name: 'config',
  summary: 'Keep defaults, profiles, rules and worktree set-up in a file',
  details:
    'Flags beat jg-agent-hq.yaml in the project, which beats config.yaml in $XDG_CONFIG_HOME/jg-agent-hq. Denials add up.',
  commands: {
    'config init': defineCommand({
      summary: 'Write a jg-agent-hq.yaml that fits the repository',
      examples: ['config init'],
      suggestFor: ['init', 'configure'],
      flags: { dryRun: { type: 'boolean', description: 'Print it, and write nothing' } },
      load: async () => (await commands()).init,
    }),
    'config show': defineCommand({
      summary: 'List every configured value, with its file and line',
      examples: ['config show --profile careful'],
      suggestFor: ['settings'],
      flags: { profile: { ...PROFILE_FLAG, description: 'As a run with this profile gets them' } },
      load: async () => (await commands()).show,
    }),
    'config trust': defineCommand({
      summary: "Let the project's file run its commands and grant its rights",
      details: 'On a terminal it shows them and asks first. A change to any of them needs this again.',
      examples: ['config trust'],
      suggestFor: ['trust', 'allow'],
      flags: {
        revoke: { type: 'boolean', description: 'Take the trust back' },
        expect: {
          type: 'string',
          valueHint: 'digest',
          description: 'Refuse unless "config show" still gives this digest',
        },
        yes: YES_FLAG,
      },
      load: async () => (await commands()).trust,
    }),
    'config schema': defineCommand({
      summary: "Print the files' JSON Schema, for an editor",
      examples: ['config schema'],
      load: async () => (await commands()).schema,
    }),
  },
};

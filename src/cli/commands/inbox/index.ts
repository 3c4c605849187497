// The commands that look across projects: the inbox, the registry of projects, and the paired devices.

import { defineCommand, type ITopic } from '../../framework/index.ts';

export const INBOX_TOPIC: ITopic = {
  name: 'projects',
  summary: 'See what needs you in every project, at the desk or on a phone',
  details:
    'From any folder, a thread is PROJECT/NAME, and any command takes --project NAME. "ps", "report", "cost" and "stop" take --all. "ui --origin" serves the dashboard to a phone.',
  commands: {
    inbox: defineCommand({
      summary: 'List everything that needs you, in every project',
      details: 'It starts no controller.',
      examples: ['inbox', 'inbox --watch'],
      isFeatured: true,
      suggestFor: ['todo', 'attention', 'waiting', 'notifications'],
      commonFlags: ['project', 'json'],
      flags: {
        watch: {
          type: 'boolean',
          short: 'w',
          description: 'Keep printing what comes and, on a terminal, ask about each approval and question',
          suggestFor: ['follow', 'f'],
        },
      },
      load: async () => (await import('./inbox.ts')).inbox,
    }),
    'inbox dismiss': defineCommand({
      summary: 'Take failed, paused or uncertain work out of the inbox',
      details: 'The work itself stays as it is.',
      examples: ['inbox dismiss 3f2a9c1e', 'inbox dismiss --all --project api'],
      commonFlags: ['project', 'json'],
      args: { ids: { name: 'ID', description: "An item's ID, or its start", isRest: true } },
      flags: { all: { type: 'boolean', description: 'Every item but approvals and questions' } },
      load: async () => (await import('./dismiss.ts')).dismiss,
    }),
    'project list': defineCommand({
      summary: 'List the projects, with the state of each controller',
      examples: ['project list'],
      commonFlags: ['json'],
      load: async () => (await import('./projects.ts')).list,
    }),
    'project add': defineCommand({
      summary: 'Add a project, as the first command in it would',
      examples: ['project add ~/code/api'],
      commonFlags: ['json'],
      args: { directory: { name: 'DIR', description: 'Its folder. This one unless set' } },
      load: async () => (await import('./projects.ts')).add,
    }),
    'project remove': defineCommand({
      summary: 'Leave a stopped project out of the inbox and the dashboard',
      details: 'Nothing of it is deleted, and it comes back when its controller next starts.',
      examples: ['project remove api'],
      commonFlags: ['json'],
      args: { name: { name: 'NAME', description: "The project's name", isRequired: true } },
      load: async () => (await import('./projects.ts')).remove,
    }),
    'device list': defineCommand({
      summary: 'List the devices that are paired with the dashboard',
      examples: ['device list'],
      commonFlags: ['json'],
      load: async () => (await import('./devices.ts')).list,
    }),
    'device revoke': defineCommand({
      summary: 'Shut a paired device out, at once',
      examples: ['device revoke 3f2a9c1e', 'device revoke --all'],
      commonFlags: ['json'],
      args: { device: { name: 'DEVICE', description: "A device's name, its ID or the start of that" } },
      flags: { all: { type: 'boolean', description: 'Every device, and every pairing code that is unused' } },
      load: async () => (await import('./devices.ts')).revoke,
    }),
  },
};

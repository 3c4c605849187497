// The commands that check the set-up, and that run, inspect and stop the controller and its dashboard.

import { defineCommand, type ITopic } from '../../framework/index.ts';
import { CLI_PATH_FLAGS, SERVE_FLAGS, UI_FLAGS } from './flags.ts';

export const CONTROLLER_TOPIC: ITopic = {
  name: 'controller',
  summary: 'Check the set-up, and run, inspect or stop the controller',
  details:
    'The controller is the background process that runs agents and records their work. A command that needs one starts it. Each project has its own state root, which --state-root overrides. --workspace-root chooses where agents work, and --json prints JSON on a terminal too.',
  commands: {
    ui: defineCommand({
      summary: 'Open the dashboard of all your projects, in a browser or on a phone',
      examples: ['ui', 'ui --origin https://desk.example.com --port 4100 --qr'],
      isFeatured: true,
      suggestFor: ['dashboard', 'web', 'open', 'gui'],
      flags: UI_FLAGS,
      load: async () => (await import('./ui.ts')).ui,
    }),
    doctor: defineCommand({
      summary: 'Check the agent CLIs and the controller, and say what to fix',
      examples: ['doctor'],
      isFeatured: true,
      suggestFor: ['init', 'setup', 'health', 'diagnose', 'check', 'providers'],
      flags: CLI_PATH_FLAGS,
      load: async () => (await import('./doctor.ts')).doctor,
    }),
    status: defineCommand({
      summary: 'Show the running controller and its providers',
      examples: ['status'],
      suggestFor: ['info', 'providers'],
      commonFlags: ['project', 'stateRoot', 'json'],
      load: async () => (await import('./status.ts')).status,
    }),
    serve: defineCommand({
      summary: 'Run the controller in the foreground',
      examples: ['serve --workspace-root ~/code/api --workspace-root ~/code/web --state-root ~/.hq'],
      suggestFor: ['start', 'daemon', 'server', 'up'],
      flags: SERVE_FLAGS,
      load: async () => (await import('./serve.ts')).serve,
    }),
    stop: defineCommand({
      summary: 'Shut the controller down, with all its turns, and wait until it is gone',
      examples: ['stop'],
      flags: { all: { type: 'boolean', description: "Every project's, and the dashboard" } },
      isFeatured: true,
      suggestFor: ['shutdown', 'quit', 'exit', 'down', 'restart'],
      commonFlags: ['project', 'stateRoot', 'json'],
      load: async () => (await import('./stop.ts')).stop,
    }),
    'http-token': defineCommand({
      summary: 'Print the bearer token of the HTTP API',
      examples: ['http-token'],
      commonFlags: ['project', 'stateRoot', 'json'],
      flags: {
        replace: {
          type: 'boolean',
          description: 'Make a new one, which also signs every page out',
          suggestFor: ['rotate'],
        },
      },
      load: async () => (await import('./http-token.ts')).httpToken,
    }),
    completions: defineCommand({
      summary: 'Print the script that completes commands, flags and thread names in a shell',
      examples: ['completions bash'],
      commonFlags: [],
      args: {
        shell: { name: 'SHELL', description: 'bash, zsh or fish', choices: ['bash', 'zsh', 'fish'], isRequired: true },
        words: {
          name: 'WORD',
          description: 'After --, the command line to complete. The script passes it',
          isRest: true,
        },
      },
      load: async () => (await import('./completions.ts')).completions,
    }),
  },
};

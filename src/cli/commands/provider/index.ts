// The commands for a provider's account and quota, and for a thread's skills, plugins and MCP servers.

import { defineCommand, type IArgument, type IFlags, type ITopic } from '../../framework/index.ts';
import { ACCOUNT_FLAG, PROVIDER, providerFlag, THREAD } from '../flags.ts';

const SERVER = {
  name: 'SERVER',
  description: 'The name of an MCP server',
  isRequired: true,
} as const satisfies IArgument;

const ACCOUNT = { name: 'NAME', description: "The account's name", isRequired: true } as const satisfies IArgument;

const LOGIN_FLAGS = {
  detach: { type: 'boolean', description: 'Print the link and exit. "login --action-id" reads the outcome' },
} as const satisfies IFlags;

const accounts = (): Promise<typeof import('./login.ts')> => import('./login.ts');
const extensions = (): Promise<typeof import('./extensions.ts')> => import('./extensions.ts');

export const PROVIDER_TOPIC: ITopic = {
  name: 'provider',
  summary: 'Sign in, check quotas, and manage skills, plugins and MCP servers',
  details:
    'A provider is an agent\'s CLI, such as claude or codex. "models", "account", "capabilities", "configuration", "skills" and "mcp-servers" show what it offers. They are in "help api".',
  commands: {
    usage: defineCommand({
      summary: "Show a provider's quota windows and credits",
      examples: ['usage claude'],
      suggestFor: ['quota', 'limits', 'credits'],
      args: {
        provider: {
          ...PROVIDER,
          description: 'Every provider on a terminal, and codex elsewhere, unless set',
          isRequired: false,
        },
      },
      flags: { provider: providerFlag('In place of PROVIDER'), account: ACCOUNT_FLAG },
      load: async () => (await import('./usage.ts')).usage,
    }),
    'account-login': defineCommand({
      summary: "Sign in to a provider's account",
      examples: ['account-login codex'],
      suggestFor: ['login', 'auth', 'signin', 'sign-in'],
      args: { provider: PROVIDER },
      flags: { ...LOGIN_FLAGS, account: ACCOUNT_FLAG },
      load: async () => (await accounts()).loginToAccount,
    }),
    'account-login-cancel': defineCommand({
      summary: 'Give up a pending sign-in',
      examples: ['account-login-cancel 3f2a9c1e'],
      args: { actionId: { name: 'ACTION_ID', description: 'The ID of the sign-in', isRequired: true } },
      load: async () => (await accounts()).cancelLogin,
    }),
    'account-logout': defineCommand({
      summary: "Sign a provider's CLI out, for every program that uses it",
      examples: ['account-logout codex'],
      suggestFor: ['logout', 'signout', 'sign-out'],
      args: { provider: PROVIDER },
      flags: { account: ACCOUNT_FLAG },
      load: async () => (await accounts()).logout,
    }),
    'account add': defineCommand({
      summary: 'Make a named account, with its own sign-ins, history and quota',
      details: '--account NAME then chooses it, in any project.',
      examples: ['account add work'],
      args: { name: ACCOUNT },
      load: async () => (await import('./named-accounts.ts')).add,
    }),
    'account list': defineCommand({
      summary: 'List the named accounts',
      examples: ['account list'],
      load: async () => (await import('./named-accounts.ts')).list,
    }),
    'account remove': defineCommand({
      summary: 'Delete a named account, with its sign-ins',
      examples: ['account remove work'],
      args: { name: ACCOUNT },
      flags: { force: { type: 'boolean', description: 'Delete its conversations too' } },
      load: async () => (await import('./named-accounts.ts')).remove,
    }),
    'skills-reload': defineCommand({
      summary: "Read a thread's skills from disk again",
      examples: ['skills-reload flaky'],
      args: { thread: THREAD },
      load: async () => (await extensions()).reloadSkills,
    }),
    'plugins-reload': defineCommand({
      summary: "Read a thread's plugins from disk again",
      examples: ['plugins-reload flaky'],
      args: { thread: THREAD },
      load: async () => (await extensions()).reloadPlugins,
    }),
    'mcp-reload': defineCommand({
      summary: "Read a thread's MCP settings again",
      examples: ['mcp-reload flaky'],
      args: { thread: THREAD },
      load: async () => (await extensions()).reloadMcp,
    }),
    'mcp-reconnect': defineCommand({
      summary: 'Connect a thread to an MCP server again',
      examples: ['mcp-reconnect flaky github'],
      args: { thread: THREAD, server: SERVER },
      load: async () => (await extensions()).reconnectMcp,
    }),
    'mcp-set-enabled': defineCommand({
      summary: 'Turn an MCP server on or off',
      examples: ['mcp-set-enabled flaky github off'],
      suggestFor: ['enable', 'disable'],
      args: {
        thread: THREAD,
        server: SERVER,
        state: { name: 'STATE', description: 'on or off', choices: ['on', 'off', 'true', 'false'], isRequired: true },
      },
      load: async () => (await extensions()).setMcpEnabled,
    }),
    'mcp-login': defineCommand({
      summary: 'Sign in to an MCP server',
      examples: ['mcp-login flaky github'],
      suggestFor: ['login'],
      args: { thread: THREAD, server: SERVER },
      flags: LOGIN_FLAGS,
      load: async () => (await accounts()).loginToMcpServer,
    }),
  },
};

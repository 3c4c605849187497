// The configuration files, and the requests that read and trust them.

import { z } from 'zod';
import { command, httpCommand } from '../declaration.ts';
import { AbsolutePathSchema, AccountNameSchema, ProviderIdSchema } from '../primitives.ts';
import { RulesSchema, SessionSettingsSchema } from '../threads/settings.ts';
import { setupFields, VariableNameSchema } from '../threads/setup.ts';
import { PORTS_PER_WORKTREE } from '../worktrees/worktree-variables.ts';
import { ExpectedDigestSchema, RevisionSchema, ShellCommandSchema } from '../worktrees/worktrees.ts';

const { model, effort, permissionMode, sandbox, nativeAgent, systemInstructions, developerInstructions } =
  SessionSettingsSchema.shape;
const { allow, deny, unmatched } = RulesSchema.shape;

export const RunDefaultsSchema = z.strictObject({
  provider: ProviderIdSchema.optional().describe('The provider. The settings beside it then apply only to that one'),
  account: AccountNameSchema.optional().describe('As --account'),
  model: model.describe('As --model'),
  effort: effort.describe('As --effort'),
  permissionMode: permissionMode.describe('As --permission-mode'),
  sandbox: sandbox.describe('As --sandbox'),
  nativeAgent: nativeAgent.describe('As --native-agent'),
  systemInstructions: systemInstructions.describe("Replaces the agent's system prompt"),
  developerInstructions: developerInstructions.describe("Adds to the agent's system prompt"),
  worktree: z.boolean().optional().describe('Whether a new thread gets a Git worktree'),
  base: RevisionSchema.optional().describe('Where a worktree starts, if not at HEAD'),
  checkpoints: z.boolean().optional().describe('Whether a new thread records what each turn changes'),
  env: setupFields.env.describe("The thread's own variables"),
  mcpServers: setupFields.mcpServers.describe("The thread's own MCP servers, as in .mcp.json"),
  metadata: setupFields.metadata.describe('Labels for your own use'),
});
export type IRunDefaults = z.infer<typeof RunDefaultsSchema>;

const ruleFields = {
  allow: allow.describe('What "run" approves unasked: command:GLOB, file:GLOB or tool:GLOB'),
  deny: deny.describe('What is declined, whatever allows it'),
  unmatched: unmatched.describe('As --unmatched'),
};

export const ProfileNameSchema = z
  .string()
  .trim()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u, 'Expected a name of letters, digits, hyphens and underscores');

const commands = z.union([ShellCommandSchema, z.array(ShellCommandSchema).max(64)], {
  error: 'Expected a command, or a list of up to 64. Put quotes around a command that has ": " in it',
});

const price = z.number().min(0);

export const ConfigFileSchema = z.strictObject({
  run: RunDefaultsSchema.optional().describe('The defaults for a thread that "run" creates'),
  profiles: z
    .record(ProfileNameSchema, RunDefaultsSchema.extend(ruleFields))
    .optional()
    .describe('Named sets of choices, for --profile'),
  rules: z.strictObject(ruleFields).optional().describe('Approval rules'),
  worktree: z
    .strictObject({
      include: z
        .array(z.string().max(1024))
        .max(256)
        .optional()
        .describe('Ignored files to copy, as lines of .worktreeinclude'),
      setup: commands.optional().describe('Runs in each new worktree, before its agent starts'),
      cleanup: commands.optional().describe('Runs in a worktree before it is removed'),
      portVariables: z
        .array(VariableNameSchema)
        .max(PORTS_PER_WORKTREE)
        .optional()
        .describe("Variables that each get one of the worktree's own ports"),
      timeout: z
        .number()
        .positive()
        .max(86_400)
        .optional()
        .describe('The seconds that one command may take, 1800 unless set'),
    })
    .optional()
    .describe('How a worktree is made ready'),
  prices: z
    .record(z.string(), z.strictObject({ input: price, cachedInput: price.optional(), output: price }))
    .optional()
    .describe('US dollars for a million tokens, by model, where the built-in prices are missing or wrong'),
  notify: z
    .strictObject({
      command: ShellCommandSchema.optional().describe('Runs with the notice in JG_AGENT_HQ_NOTICE'),
      webhook: z
        .string()
        .trim()
        .regex(/^(https?:\/\/\S|\$\{)/i, 'Expected an http or https address')
        .optional()
        .describe('Gets the notice as JSON, in a POST'),
    })
    .optional()
    .describe('Who is told when a job or a batch ends, or needs a person'),
});
export type IConfigFile = z.infer<typeof ConfigFileSchema>;

export const ConfigScopeSchema = z.enum(['project', 'user']);
export type IConfigScope = z.infer<typeof ConfigScopeSchema>;

export const ConfigValueSchema = z.object({
  /** Such as `run.model`. Each rule and each command is a value of its own, under the key of its list. */
  key: z.string(),
  /** Null for the user's variables and servers, which may be secrets. */
  value: z.unknown(),
  scope: ConfigScopeSchema,
  file: z.string(),
  /** Null for a denial that the file no longer has. */
  line: z.int().nullable(),
  /** `kept` is for a denial that was taken out of the project's file. It holds until a person trusts the file. */
  state: z.enum(['in-force', 'overridden', 'untrusted', 'kept']),
  needsTrust: z.boolean(),
});
export type IConfigValue = z.infer<typeof ConfigValueSchema>;

export const ProjectConfigSchema = z.object({
  /** Where each file is, or would be. */
  files: z.array(z.object({ scope: ConfigScopeSchema, path: z.string(), exists: z.boolean() })),
  values: z.array(ConfigValueSchema),
  /** `changed`: a person trusted other commands, rights or denials than the file has now. */
  trust: z.enum(['not-needed', 'trusted', 'untrusted', 'changed']),
  /** A hash of all that trusting the project's file would run, grant or lift. */
  digest: z.string(),
});
export type IProjectConfig = z.infer<typeof ProjectConfigSchema>;

/** The choices of one section of one file. `forProvider` is the provider that it names, even where that is not trusted. */
const RunLayerSchema = RunDefaultsSchema.extend({ forProvider: z.string().optional() });
export type IRunLayer = z.infer<typeof RunLayerSchema>;

const workspaceRoot = AbsolutePathSchema.describe('The workspace');
const profile = ProfileNameSchema.optional().describe('The name of a profile');

export const CONFIG_COMMANDS = {
  config: httpCommand(
    'Read the configuration, with the source of each value',
    { workspaceRoot, profile },
    ProjectConfigSchema,
  ),
  'config-trust': httpCommand(
    "Let the project's configuration run its commands and grant its rights",
    {
      workspaceRoot,
      expectedDigest: ExpectedDigestSchema.optional().describe('Refuse unless the configuration has this digest'),
      revoke: z.boolean().optional().describe('Take the trust back'),
    },
    ProjectConfigSchema,
  ),
  'config-proposal': httpCommand(
    'Propose a configuration file from what the repository has',
    { workspaceRoot },
    z.object({ path: z.string(), text: z.string() }),
  ),
  'config-schema': httpCommand('Read the JSON Schema of a configuration file', {}, z.record(z.string(), z.unknown())),
  'run-defaults': command(
    'Read what the configuration gives a run. Each list has the strongest first',
    {
      workspaceRoot,
      profile,
      withoutRights: z.boolean().optional().describe('Leave out whatever runs a command or grants a right'),
    },
    z.object({
      profile: z.array(RunLayerSchema),
      defaults: z.array(RunLayerSchema),
      /** The allowances, and the profile's denials. The controller enforces the other denials by itself. */
      rules: z.object({ allow: z.array(z.string()), deny: z.array(z.string()), unmatched }),
      warning: z.string().nullable(),
    }),
  ),
};

import { z } from 'zod';
import { ignore } from '../../../shared/base/async.ts';
import type { IMcpServer, IMcpTool, IModel } from '../../contracts/catalog/catalog.ts';
import { AGENT_TOOLS_SERVER } from '../../contracts/tasks/bridge.ts';
import type {
  IInventory,
  IProviderAccount,
  IProviderConfiguration,
  IProviderMcpServer,
  IProviderSkill,
} from '../port-reads.ts';
import {
  countedMembers,
  knownMembers,
  optional,
  optionalFlag,
  optionalNumber,
  optionalText,
  textOrNull,
} from '../wire.ts';
import type { ClaudeConnection } from './connection.ts';

/**
 * The slash commands that are not offered as skills. They would detach the session from its thread, or do what an
 * action of ours must record.
 */
const WITHHELD_COMMANDS = new Set(['clear', 'resume', 'rename', 'model', 'effort', 'exit', 'login', 'logout']);

const CommandSchema = z
  .object({
    name: z.string().regex(/^\S+$/),
    description: textOrNull,
    argumentHint: textOrNull,
    builtin: optionalFlag,
    source: textOrNull,
    descriptionEnding: optionalText,
  })
  .transform(
    ({ name, description, argumentHint, builtin, source, descriptionEnding }): IProviderSkill => ({
      name,
      description:
        descriptionEnding && description?.endsWith(descriptionEnding)
          ? description.slice(0, -descriptionEnding.length)
          : description,
      argumentHint: argumentHint || null,
      kind: builtin ? 'builtin' : source ? 'skill' : 'unavailable',
      path: null,
      scope: source,
      prerequisites: null,
      requiresExplicitInvocation: null,
      isEnabled: !(builtin && WITHHELD_COMMANDS.has(name)),
      invocation: `/${name}`,
    }),
  );

const HandshakeSchema = z.object({
  claude_code_version: textOrNull,
  pid: optionalNumber,
  current_permission_mode: textOrNull,
  commands: optional(countedMembers(CommandSchema)),
  agents: optional(z.array(z.object({ name: z.string(), description: textOrNull }))),
  models: knownMembers(
    z.object({
      value: z.string(),
      resolvedModel: optionalText,
      displayName: textOrNull,
      description: textOrNull,
      supportedEffortLevels: optional(z.array(z.string())),
    }),
  ),
  account: optional(
    z.object({
      email: textOrNull,
      organization: textOrNull,
      subscriptionType: textOrNull,
      tokenSource: optionalText,
      apiKeySource: optionalText,
      apiProvider: optionalText,
    }),
  ),
  work_in_flight: optional(
    z.object({ busy: optionalFlag, background_tasks: optionalNumber, session_crons: optionalNumber }),
  ),
});
export type IHandshake = z.infer<typeof HandshakeSchema>;

/** The `initialize` request. It can be repeated, and then gives the present state and changes nothing. */
export async function shakeHands(connection: ClaudeConnection, fields: object = {}): Promise<IHandshake> {
  return HandshakeSchema.parse((await connection.control('initialize', fields)) ?? {});
}

export function skillsOf({ commands }: IHandshake): IInventory<IProviderSkill> {
  if (!commands) throw new Error('claude did not list its commands');
  return commands;
}

export function modelsOf({ models }: IHandshake): IModel[] {
  return models.map(({ value: id, displayName, description, supportedEffortLevels: efforts = null }) => ({
    id,
    displayName,
    description,
    isDefault: id === 'default',
    efforts,
    defaultEffort: null,
  }));
}

export function accountOf({ account }: IHandshake): IProviderAccount {
  if (!account) throw new Error('claude did not describe its account');
  const {
    email,
    organization,
    subscriptionType: subscription,
    tokenSource = 'none',
    apiKeySource = 'none',
    apiProvider = 'firstParty',
  } = account;
  const isFirstParty = apiProvider === 'firstParty';
  const ownType = apiKeySource !== 'none' ? 'apiKey' : tokenSource !== 'none' || subscription || email ? 'oauth' : null;
  const accountType = isFirstParty ? ownType : apiProvider;
  return {
    state: accountType ? 'authenticated' : 'unauthenticated',
    accountType,
    email,
    organization,
    subscription,
    isAuthenticationRequired: isFirstParty,
  };
}

const SettingsSchema = z.object({
  applied: z.object({ model: textOrNull, effort: textOrNull }),
  effective: optional(z.object({ availableModels: z.unknown().optional(), deniedModels: z.unknown().optional() })),
});
const ContextSchema = z.object({ memoryFiles: z.array(z.object({ path: z.string() })) });

export interface IApplied {
  model: string | null;
  effort: string | null;
  /** The setting that limits the choice of models, if one does. */
  modelLimit: 'availableModels' | 'deniedModels' | undefined;
}

/**
 * Reads the settings in effect. The CLI's reply holds environment values in the clear, so only these fields are
 * returned.
 */
export async function readApplied(connection: ClaudeConnection): Promise<IApplied> {
  const { data } = SettingsSchema.safeParse(await connection.control('get_settings'));
  const modelLimit = (['availableModels', 'deniedModels'] as const).find((name) => data?.effective?.[name]);
  return { model: null, effort: null, ...data?.applied, modelLimit };
}

export async function readConfiguration(connection: ClaudeConnection): Promise<IProviderConfiguration> {
  const [handshake, { model, effort }, context] = await Promise.all([
    shakeHands(connection),
    readApplied(connection),
    connection.control('get_context_usage', { detail: 'summary' }).catch(ignore),
  ]);
  const files = ContextSchema.safeParse(context).data?.memoryFiles;
  return {
    settings: { model, effort, permissionMode: handshake.current_permission_mode },
    instructionSources: { paths: files?.map(({ path }) => path) ?? [], isComplete: files !== undefined },
    choices: handshake.agents?.map(({ name, description }) => ({ kind: 'agent', id: name, description })) ?? null,
  };
}

const ToolSchema = z
  .object({ name: z.string(), description: textOrNull, annotations: optional(z.object({ readOnly: optionalFlag })) })
  .transform(
    ({ name, description, annotations }): IMcpTool => ({
      name,
      description,
      inputSchema: null,
      isReadOnly: annotations?.readOnly ?? null,
    }),
  );

const McpStatusSchema = z.object({
  mcpServers: countedMembers(
    z
      .object({
        name: z.string(),
        status: z
          .enum(['pending', 'connected', 'failed', 'needs-auth', 'disabled', 'unknown'] satisfies IMcpServer['state'][])
          .catch('unknown'),
        serverInfo: optional(z.object({ version: textOrNull })),
        tools: optional(countedMembers(ToolSchema)),
      })
      .transform(
        ({ name, status, serverInfo, tools = null }): IProviderMcpServer => ({
          name,
          state: status,
          version: serverInfo?.version ?? null,
          tools,
          resources: null,
        }),
      ),
  ),
});

export async function readMcpServers(connection: ClaudeConnection): Promise<IInventory<IProviderMcpServer>> {
  const { rows, ...inventory } = McpStatusSchema.parse(await connection.control('mcp_status')).mcpServers;
  return { ...inventory, rows: rows.filter(({ name }) => name !== AGENT_TOOLS_SERVER) };
}

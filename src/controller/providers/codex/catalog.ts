import { z } from 'zod';
import { ignore, settlesWithin } from '../../../shared/base/async.ts';
import type {
  IConfigurationChoice,
  IMcpResource,
  IMcpServer,
  IMcpTool,
  IModel,
} from '../../contracts/catalog/catalog.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { AGENT_TOOLS_SERVER } from '../../contracts/tasks/bridge.ts';
import type { IInventory, IProviderConfiguration, IProviderMcpServer } from '../port-reads.ts';
import { countedMembers, knownMembers, optional, optionalFlag, optionalText, textOrNull } from '../wire.ts';
import type { CodexConnection } from './connection.ts';
import type { IMcpStartupStates } from './mcp-startup.ts';
import { configuredServersIn } from './thread-servers.ts';

const MAX_PAGES = 64;
/** How long to wait for Codex's list of all MCP servers, and after that for its answer about each single server. */
const MCP_LIST_WAIT_MS = 1000;

async function readAllPages<Row>(
  connection: CodexConnection,
  method: string,
  params: object,
  row: z.ZodType<Row>,
): Promise<IInventory<Row>> {
  const PageSchema = z.object({ data: countedMembers(row), nextCursor: optionalText });
  const all: IInventory<Row> = { rows: [], unavailableCount: 0 };
  let cursor: string | undefined;
  for (let page = 0; page < MAX_PAGES && all.rows.length <= LIMITS.catalogRows; page++) {
    const { data, nextCursor } = PageSchema.parse(await connection.request(method, { ...params, cursor }));
    all.rows.push(...data.rows);
    all.unavailableCount += data.unavailableCount;
    if (!nextCursor) return all;
    cursor = nextCursor;
  }
  throw new Error(`${method} does not end`);
}

const ModelSchema = z
  .object({
    id: z.string(),
    displayName: textOrNull,
    description: textOrNull,
    isDefault: optionalFlag,
    defaultReasoningEffort: textOrNull,
    supportedReasoningEfforts: optional(z.array(z.object({ reasoningEffort: z.string() }))),
  })
  .transform(
    ({ isDefault = null, defaultReasoningEffort, supportedReasoningEfforts, ...model }): IModel => ({
      ...model,
      isDefault,
      efforts: supportedReasoningEfforts?.map(({ reasoningEffort }) => reasoningEffort) ?? null,
      defaultEffort: defaultReasoningEffort,
    }),
  );

export async function readModels(connection: CodexConnection): Promise<IModel[]> {
  return (await readAllPages(connection, 'model/list', {}, ModelSchema)).rows;
}

export async function readProfiles(connection: CodexConnection, cwd: string): Promise<IConfigurationChoice[] | null> {
  const profile = z.object({ id: z.string(), description: textOrNull });
  const profiles = await readAllPages(connection, 'permissionProfile/list', { cwd }, profile).catch(() => null);
  return profiles?.rows.map((row) => ({ kind: 'profile', ...row })) ?? null;
}

const ConfigSchema = z.object({
  config: z.object({
    model: textOrNull,
    model_reasoning_effort: textOrNull,
    approval_policy: textOrNull,
    sandbox_mode: textOrNull,
  }),
});

/**
 * Reads a workspace's settings. Codex's reply holds the whole configuration, secrets included, so only these four
 * fields are returned.
 */
export async function readWorkspaceConfiguration(
  connection: CodexConnection,
  cwd: string,
): Promise<IProviderConfiguration> {
  const [reply, choices] = await Promise.all([
    connection.request('config/read', { cwd }),
    readProfiles(connection, cwd),
  ]);
  const {
    model,
    model_reasoning_effort: effort,
    approval_policy: permissionMode,
    sandbox_mode: sandbox,
  } = ConfigSchema.parse(reply).config;
  // With no model in its settings, Codex picks the default of its catalog.
  const standard = model === null ? (await readModels(connection)).find(({ isDefault }) => isDefault) : undefined;
  return {
    settings: {
      model: model ?? standard?.id ?? null,
      effort: effort ?? standard?.defaultEffort ?? null,
      permissionMode,
      sandbox,
    },
    instructionSources: { paths: [], isComplete: false },
    choices,
  };
}

const MCP_STATES: Partial<Record<string, IMcpServer['state']>> = {
  notStarted: 'pending',
  starting: 'pending',
  connected: 'connected',
  authenticationRequired: 'needs-auth',
  failed: 'failed',
  cancelled: 'failed',
  disabled: 'disabled',
};

const ToolSchema = z
  .object({
    name: z.string(),
    description: textOrNull,
    inputSchema: optional(z.record(z.string(), z.unknown())),
    annotations: optional(z.object({ readOnlyHint: optionalFlag })),
  })
  .transform(
    ({ name, description, inputSchema = null, annotations }): IMcpTool => ({
      name,
      description,
      inputSchema,
      isReadOnly: annotations?.readOnlyHint ?? null,
    }),
  );

const resourceFields = { name: textOrNull, description: textOrNull, mimeType: textOrNull };
const ResourceSchema = z
  .object({ uri: z.string(), ...resourceFields })
  .transform((row): IMcpResource => ({ kind: 'resource', ...row }));
const TemplateSchema = z
  .object({ uriTemplate: z.string(), ...resourceFields })
  .transform(({ uriTemplate: uri, ...row }): IMcpResource => ({ kind: 'template', uri, ...row }));

const McpServerSchema = z
  .object({
    name: z.string(),
    runtimeStatus: optionalText,
    serverInfo: optional(z.object({ version: textOrNull })),
    tools: optional(
      z.record(z.string(), z.unknown()).transform((tools) => countedMembers(ToolSchema).parse(Object.values(tools))),
    ),
    resources: optional(countedMembers(ResourceSchema)),
    resourceTemplates: knownMembers(TemplateSchema),
  })
  .transform(
    ({ name, runtimeStatus = '', serverInfo, tools = null, resources, resourceTemplates }): IProviderMcpServer => ({
      name,
      state: MCP_STATES[runtimeStatus] ?? 'unknown',
      version: serverInfo?.version ?? null,
      tools,
      resources: resources ? { ...resources, rows: [...resources.rows, ...resourceTemplates] } : null,
    }),
  );

/**
 * Lists a thread's MCP servers. Codex answers only once every server has started or timed out, which takes 30 seconds
 * for a silent one. When the list is late, each server is asked about alone, and one that is late again is reported in
 * its last announced state. One that has connected is waited for, since only a busy machine makes its answer late.
 */
export async function readMcpServers(
  connection: CodexConnection,
  { threadId, cwd }: { threadId: string; cwd: string },
  announced: () => IMcpStartupStates,
): Promise<IInventory<IProviderMcpServer>> {
  const list = (serverName?: string): Promise<IInventory<IProviderMcpServer>> =>
    readAllPages(connection, 'mcpServerStatus/list', { threadId, serverName }, McpServerSchema).then((all) => ({
      ...all,
      rows: all.rows.filter(({ name }) => name !== AGENT_TOOLS_SERVER),
    }));
  const whole = list();
  if (await settlesWithin(whole, MCP_LIST_WAIT_MS)) return whole;

  const readOne = async (name: string): Promise<IProviderMcpServer> => {
    const reading = list(name).then(({ rows }) => rows.find((row) => row.name === name), ignore);
    const isWorthWaiting = (await settlesWithin(reading, MCP_LIST_WAIT_MS)) || announced().get(name) === 'connected';
    const server = isWorthWaiting && (await reading);
    return (
      server || {
        name,
        state: announced().get(name) ?? (isWorthWaiting ? 'unknown' : 'pending'),
        version: null,
        tools: null,
        resources: null,
      }
    );
  };
  const names = new Set([
    ...configuredServersIn(await connection.request('config/read', { cwd })),
    ...announced().keys(),
  ]);
  names.delete(AGENT_TOOLS_SERVER);
  return names.size === 0 ? whole : { rows: await Promise.all([...names].map(readOne)), unavailableCount: 0 };
}

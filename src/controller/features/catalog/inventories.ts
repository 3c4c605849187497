import { setTimeout as delay } from 'node:timers/promises';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type {
  ICatalogPage,
  IMcpResource,
  IMcpServer,
  IMcpTool,
  ISkill,
  ISkillPreview,
} from '../../contracts/catalog/catalog.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import type { IPageRequest } from '../../core/index.ts';
import type { IInventory, IProviderMcpServer, IProviderSkill } from '../../providers/port-reads.ts';
import { previewSkill, publicSkill } from '../../providers/skills.ts';
import { pageOfList } from './paging.ts';
import type { CatalogReader } from './reader.ts';

const CONNECTING_MS = 10_000;
const CONNECTING_CHECK_MS = 100;

/** A page of a list from a provider. A list that cannot be read says so, and is never passed off as an empty one. */
async function catalogPage<Row>(
  reader: CatalogReader,
  provider: string,
  request: IPageRequest & { kind: string },
  read: () => Promise<IInventory<Row> | null>,
  keyOf: (row: Row) => string,
): Promise<ICatalogPage<Row>> {
  const isUnsupported = typeof (await reader.orNull(reader.objection(provider, request.kind))) === 'string';
  const inventory = isUnsupported ? null : await read();
  if (!inventory)
    return {
      provider,
      state: isUnsupported ? 'unsupported' : 'unavailable',
      observedAt: null,
      unavailableCount: 0,
      data: [],
      nextCursor: null,
    };
  const { rows, unavailableCount } = inventory;
  const sorted = rows.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  return {
    provider,
    state: unavailableCount > 0 ? 'partial' : 'available',
    observedAt: Date.now(),
    unavailableCount,
    ...pageOfList(sorted, request),
  };
}

function threadSkills(reader: CatalogReader, threadId: string): Promise<IInventory<IProviderSkill> | null> {
  return reader.orNull(reader.fromSession(threadId, 'skills', (session, signal) => session.readSkills?.(signal)));
}

export async function listSkills(reader: CatalogReader, request: IHqRequest<'skills'>): Promise<ICatalogPage<ISkill>> {
  const { threadId, search = '' } = request;
  const thread = threadId ? await reader.thread(threadId, request) : null;
  const workspaceRoot =
    thread?.workspaceRoot ?? (request.workspaceRoot && (await reader.workspace(request.workspaceRoot)));
  const provider = thread?.provider ?? request.provider;
  if (!workspaceRoot || !provider) throw invalidRequest('skills needs a threadId, or a provider and a workspaceRoot.');
  const read = async (): Promise<IInventory<ISkill> | null> => {
    const found = await (thread
      ? threadSkills(reader, thread.id)
      : reader.orNull(
          reader.fromProvider(provider, `skills ${workspaceRoot}`, (each, signal) =>
            each.readSkills?.(workspaceRoot, signal),
          ),
        ));
    const isWanted = ({ name, description }: ISkill): boolean =>
      `${name}\n${description ?? ''}`.toLowerCase().includes(search.trim().toLowerCase());
    return found && { ...found, rows: found.rows.map(publicSkill).filter(isWanted) };
  };
  return catalogPage(reader, provider, request, read, ({ name, id }) => `${name} ${id}`);
}

export async function previewThreadSkill(
  reader: CatalogReader,
  request: IHqRequest<'skill-preview'>,
): Promise<ISkillPreview> {
  const catalog = await threadSkills(reader, (await reader.thread(request.threadId)).id);
  return catalog
    ? previewSkill(catalog.rows, request.skillId, request.arguments)
    : { state: 'unavailable', skill: null, text: null };
}

async function mcpPage<Row>(
  reader: CatalogReader,
  request: IHqRequest<'mcp-servers' | 'mcp-tools' | 'mcp-resources'>,
  select: (servers: IInventory<IProviderMcpServer>) => IInventory<Row> | null,
  keyOf: (row: Row) => string,
): Promise<ICatalogPage<Row>> {
  const { id, provider } = await reader.thread(request.threadId);
  const read = async (): Promise<IInventory<Row> | null> => {
    // Poll while the MCP server connects: it has no lists until then, and not every CLI announces when it has.
    for (const deadline = performance.now() + CONNECTING_MS; ; await delay(CONNECTING_CHECK_MS)) {
      const servers = await reader.orNull(
        reader.fromSession(id, 'mcp', (session, signal) => session.readMcpServers?.(signal)),
      );
      const isConnecting = servers?.rows.some(
        ({ name, state }) => 'serverName' in request && name === request.serverName && state === 'pending',
      );
      if (!isConnecting || performance.now() > deadline) return servers && select(servers);
    }
  };
  return catalogPage(reader, provider, request, read, keyOf);
}

function serverNamed({ rows }: IInventory<IProviderMcpServer>, serverName: string): IProviderMcpServer {
  const server = rows.find(({ name }) => name === serverName);
  if (server) return server;
  throw new HqError(
    'JG_AGENT_HQ_NOT_FOUND',
    `This thread has no MCP server ${serverName}. It has: ${rows.map(({ name }) => name).join(', ') || 'none'}.`,
  );
}

export function listMcpServers(
  reader: CatalogReader,
  request: IHqRequest<'mcp-servers'>,
): Promise<ICatalogPage<IMcpServer>> {
  const summarize = ({ name, state, version, tools, resources }: IProviderMcpServer): IMcpServer => ({
    name,
    state,
    version,
    toolCount: tools?.rows.length ?? null,
    resourceCount: resources?.rows.length ?? null,
  });
  return mcpPage(
    reader,
    request,
    (servers) => ({ ...servers, rows: servers.rows.map(summarize) }),
    ({ name }) => name,
  );
}

export function listMcpTools(reader: CatalogReader, request: IHqRequest<'mcp-tools'>): Promise<ICatalogPage<IMcpTool>> {
  return mcpPage(
    reader,
    request,
    (servers) => serverNamed(servers, request.serverName).tools,
    ({ name }) => name,
  );
}

export function listMcpResources(
  reader: CatalogReader,
  request: IHqRequest<'mcp-resources'>,
): Promise<ICatalogPage<IMcpResource>> {
  return mcpPage(
    reader,
    request,
    (servers) => serverNamed(servers, request.serverName).resources,
    ({ uri }) => uri,
  );
}

import { ignore } from '../../../shared/base/async.ts';
import { toHqError } from '../../../shared/base/errors.ts';
import type { IAccount } from '../../contracts/catalog/accounts.ts';
import type { IConfiguration, IEffectiveSettings } from '../../contracts/catalog/catalog.ts';
import type { IHandlers, IHqRequest } from '../../contracts/commands.ts';
import type { ICore, IFeature } from '../../core/index.ts';
import { listMcpResources, listMcpServers, listMcpTools, listSkills, previewThreadSkill } from './inventories.ts';
import { pageOfList } from './paging.ts';
import { CatalogReader } from './reader.ts';
import { UsageReadings } from './usage.ts';

export type ICatalogKind =
  | 'models'
  | 'configuration'
  | 'skills'
  | 'skill-preview'
  | 'mcp-servers'
  | 'mcp-tools'
  | 'mcp-resources'
  | 'account'
  | 'usage';

const UNKNOWN_SETTINGS: IEffectiveSettings = {
  model: null,
  effort: null,
  permissionMode: null,
  sandbox: null,
  nativeAgent: null,
  systemInstructions: null,
  developerInstructions: null,
  outputSchema: null,
};

async function readConfiguration(reader: CatalogReader, request: IHqRequest<'configuration'>): Promise<IConfiguration> {
  const { provider, threadId } = request;
  const workingDirectory = await reader.workspace(request.workspaceRoot);
  const thread = threadId ? await reader.thread(threadId, request) : null;
  const { settings, instructionSources, choices } = await (thread
    ? reader.fromSession(thread.id, 'configuration', (session, signal) => session.readConfiguration?.(signal))
    : reader.fromProvider(provider, `configuration ${workingDirectory}`, (each, signal) =>
        each.readConfiguration?.(workingDirectory, signal),
      ));
  const { data, nextCursor } = pageOfList(choices ?? [], request);
  return {
    provider,
    nativeId: thread?.nativeId ?? null,
    workingDirectory: thread?.worktree?.workingDirectory ?? workingDirectory,
    // What the CLI reports takes precedence over the settings that the thread was opened with.
    settings: { ...UNKNOWN_SETTINGS, ...thread?.settings, ...settings } as IEffectiveSettings,
    instructionSources,
    choices: choices && data,
    nextCursor,
  };
}

async function readAccount(reader: CatalogReader, provider: string): Promise<IAccount> {
  const reading = reader.fromProvider(provider, 'account', (each, signal) => each.readAccount?.(signal));
  const account = await reader.orNull(reading);
  const problem = await reading.then(ignore, (error: unknown) => toHqError(error).message);
  const {
    state = 'unavailable',
    accountType = null,
    email = null,
    organization = null,
    subscription = null,
    isAuthenticationRequired = null,
  } = account ?? {};
  return {
    ...(problem && { problem }),
    provider,
    state,
    accountType,
    email,
    organization,
    subscription,
    isAuthenticationRequired,
    observedAt: Date.now(),
    source: 'native',
  };
}

export function createCatalog(core: ICore): IFeature & { handlers: Pick<IHandlers, ICatalogKind> } {
  const reader = new CatalogReader(core, core.dispatcher.sessions);
  const usage = new UsageReadings(reader);
  const handlers: Pick<IHandlers, ICatalogKind> = {
    models: async (request) =>
      pageOfList(
        await reader.fromProvider(request.provider, 'models', (provider, signal) => provider.readModels?.(signal)),
        request,
      ),
    configuration: (request) => readConfiguration(reader, request),
    skills: (request) => listSkills(reader, request),
    'skill-preview': (request) => previewThreadSkill(reader, request),
    'mcp-servers': (request) => listMcpServers(reader, request),
    'mcp-tools': (request) => listMcpTools(reader, request),
    'mcp-resources': (request) => listMcpResources(reader, request),
    account: ({ provider }) => readAccount(reader, provider),
    usage: ({ provider }) => usage.read(provider),
  };
  return { handlers };
}

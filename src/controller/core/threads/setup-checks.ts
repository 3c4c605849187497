import { invalidRequest } from '../../../shared/base/errors.ts';
import { compileJsonSchema } from '../../../shared/node/json-schema.ts';
import type { ISetupChange } from '../../contracts/threads/setup.ts';
import { requireOperation } from '../../providers/capabilities.ts';
import type { ProviderRegistry } from '../../providers/registry.ts';
import type { IOfferingProvider } from './input-checks.ts';

/** Throws for variables, MCP servers or tools that a thread of this provider cannot have. */
export async function checkSetup(
  registry: ProviderRegistry,
  { id, offer }: IOfferingProvider,
  { env = {}, mcpServers = {}, tools = {}, isMetered }: ISetupChange & { isMetered?: boolean | undefined },
): Promise<void> {
  const { factory } = registry.check(id);
  const { current } = registry.environments;
  // A thread's history is read in its reader's environment, which would not find it in another folder.
  const [moving] =
    Object.entries(env).find(
      ([name, value]) =>
        value !== null && factory.homeOf?.({ ...current, [name]: value }) !== factory.homeOf?.(current),
    ) ?? [];
  if (moving)
    throw invalidRequest(
      `${moving} moves the folder in which ${id} keeps its sessions, so it cannot be in a thread's env. Set it in the environment of the client that opens the thread.`,
    );
  if (isMetered) requireOperation(id, offer, 'metering');
  const servers = Object.values(mcpServers).filter((server) => server !== null);
  if (servers.length > 0) requireOperation(id, offer, 'mcpServers');
  if (servers.some(({ type }) => type === 'sse')) requireOperation(id, offer, 'sseMcpServers');
  if (servers.some((server) => 'url' in server && server.type !== 'sse')) requireOperation(id, offer, 'httpMcpServers');
  for (const [name, { inputSchema }] of Object.entries(tools)) {
    requireOperation(id, offer, 'programTools');
    await compileJsonSchema(inputSchema).catch((error: Error): never => {
      throw invalidRequest(`The inputSchema of ${name} is not a valid JSON Schema: ${error.message.slice(0, 300)}.`);
    });
  }
}

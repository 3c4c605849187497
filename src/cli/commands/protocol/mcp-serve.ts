import { serveMcp } from '../../../controller/entries/mcp-server.ts';
import { type IInvocation, type IValues, printWarning } from '../../framework/index.ts';
import { readAgentSettings, readFileChoices, readRules } from '../common/index.ts';
import type { MCP_SERVE_FLAGS } from './flags.ts';

export async function mcpServe({ values, location }: IInvocation<IValues<typeof MCP_SERVE_FLAGS>>): Promise<undefined> {
  const grant = {
    provider: values.provider,
    settings: readAgentSettings(values),
    rules: readRules(values),
    ...readFileChoices(values),
  };
  await serveMcp(location(), grant, printWarning);
}

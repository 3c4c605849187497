import { awakeTimeout } from '../../../shared/base/async.ts';
import { DIAGNOSIS_MS, type IDiagnosisContext, type ISetup } from '../native-cli.ts';
import { isSignedIn } from './account.ts';
import { useApiKey } from './api-key.ts';
import { onceIndexed } from './backfill.ts';
import { readRequirements } from './configuration.ts';
import { CodexConnection } from './connection.ts';
import { whyToolsAreForbidden } from './tool-policy.ts';
import { stdioTransport } from './transport.ts';

/**
 * Checks Codex's set-up by starting a server. `codex login status` would not do: it says no for a model provider that
 * needs no account.
 */
export async function inspectCodex(path: string, context: IDiagnosisContext): Promise<ISetup> {
  const transport = onceIndexed(path, context.env, stdioTransport(path, context), DIAGNOSIS_MS);
  const connection = await CodexConnection.open(transport, awakeTimeout(DIAGNOSIS_MS), DIAGNOSIS_MS);
  try {
    useApiKey(connection, context.env);
    return {
      isSignedIn: await isSignedIn(connection),
      whyNoAgentTools: await whyToolsAreForbidden(await readRequirements(connection), path, context.env),
    };
  } finally {
    await connection.close();
  }
}

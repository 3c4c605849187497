import { z } from 'zod';
import { awakeTimeout, ignore } from '../../../shared/base/async.ts';
import { projectDirectoryOf } from '../../system/project-directory.ts';
import { parseCliJson, runCli } from '../cli-command.ts';
import { DIAGNOSIS_MS, type IDiagnosisContext, type ISetup } from '../native-cli.ts';
import { CLAUDE, USER_SETTINGS_ONLY } from './cli.ts';
import { ClaudeConnection } from './connection.ts';
import { readInOwnProcess } from './reader.ts';
import { whyToolsAreForbidden } from './tool-policy.ts';

const AuthStatusSchema = z.object({ loggedIn: z.boolean() });

/** Starts the CLI as a thread would, so that it throws whatever would keep a thread from opening. */
export async function inspectClaude(path: string, context: IDiagnosisContext): Promise<ISetup> {
  const { env } = context;
  const whyNoAgentTools = await readInOwnProcess(
    (args: string[]) =>
      new ClaudeConnection({ context, env, path, cwd: projectDirectoryOf(env), args: [USER_SETTINGS_ONLY, ...args] }),
    awakeTimeout(DIAGNOSIS_MS),
    async (handshake, connection) =>
      whyToolsAreForbidden(handshake, await connection.control('get_settings').catch(ignore)),
  );
  const { loggedIn } = parseCliJson(
    await runCli(CLAUDE, path, [USER_SETTINGS_ONLY, 'auth', 'status'], env),
    AuthStatusSchema,
  );
  return { isSignedIn: loggedIn, whyNoAgentTools };
}

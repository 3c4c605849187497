import { invalidRequest } from '../../../shared/base/errors.ts';
import { compileJsonSchema } from '../../../shared/node/json-schema.ts';
import { MediaTypeSchema } from '../../contracts/threads/inputs.ts';
import type { ISessionSettings } from '../../contracts/threads/settings.ts';
import type { IProviderDescription, IProviderInput } from '../port.ts';

const NO_ARCHIVE = 'Claude Code has no archive. Close the thread instead.';
const NO_LOGIN = 'Claude Code signs in only at its own prompt. Run "claude auth login".';

export const CLAUDE_DESCRIPTION: IProviderDescription = {
  operations: {
    steer: true,
    'thread-fork': true,
    'thread-compact': true,
    'thread-revert': true,
    'thread-archive': NO_ARCHIVE,
    'thread-unarchive': NO_ARCHIVE,
    'skills-reload': true,
    'plugins-reload': true,
    'mcp-reload': 'Claude Code reconnects one server at a time. Use mcp-reconnect, or close and resume the thread.',
    'mcp-reconnect': true,
    'mcp-set-enabled': true,
    'mcp-login': true,
    'account-login': NO_LOGIN,
    'account-login-cancel': NO_LOGIN,
    'account-logout': true,
    models: true,
    configuration: true,
    skills: true,
    'mcp-servers': true,
    'mcp-tools': true,
    'mcp-resources': "Claude Code does not list a server's resources.",
    account: true,
    usage: true,
    programTools: true,
    mcpServers: true,
    httpMcpServers: true,
    sseMcpServers: true,
    metering: true,
    sharedHistory: true,
    ownCost: true,
    namedAccounts: true,
  },
  settings: {
    model: { changeMode: 'live', choices: null },
    effort: { changeMode: 'live', choices: null },
    outputSchema: { changeMode: 'live', choices: null },
    permissionMode: {
      changeMode: 'idle-restart',
      choices: ['default', 'manual', 'acceptEdits', 'plan', 'auto', 'dontAsk', 'bypassPermissions'],
    },
    systemInstructions: { changeMode: 'idle-restart', choices: null },
    developerInstructions: { changeMode: 'idle-restart', choices: null },
    nativeAgent: { changeMode: 'idle-restart', choices: null },
  },
  input: { supportedMediaTypes: MediaTypeSchema.options },
};

/**
 * Refuses an output schema that the CLI cannot take. It reads one as strict draft-07, and makes it the input of a tool,
 * which must be an object.
 */
export async function validateClaudeSettings({ outputSchema }: ISessionSettings): Promise<void> {
  if (!outputSchema) return;
  if (outputSchema.type !== 'object')
    throw invalidRequest('claude needs an outputSchema whose type is "object". Wrap the value in one.');
  await compileJsonSchema(outputSchema, { isStrictDraft7: true }).catch((error: Error): never => {
    throw invalidRequest(`claude takes only draft-07 keywords in an outputSchema: ${error.message.slice(0, 200)}.`);
  });
}

/**
 * Refuses an `@path` in a skill's arguments. The CLI interprets a command's text, and would read that file without any
 * check of ours.
 */
export function validateClaudeInput({ skill, text }: IProviderInput): void {
  if (skill && /(?<![\w.+-])@\S/.test(text)) {
    throw invalidRequest(
      "claude reads a word that starts with @ in a skill's arguments as a file to include. Attach the file instead.",
    );
  }
}

import type { ICliCommand, IFlag, IPositional } from '../../framework/command.ts';
import type { IManifestEntry } from '../api/manifest.ts';

export const PROVIDER_FLAG: Record<string, IFlag> = {
  provider: { type: 'string', valueHint: 'id', description: "Look only among this provider's sessions" },
};

const SESSION: IPositional = { name: 'SESSION', description: "A thread's name or ID, or a session's ID" };
const CONVERSATION_FLAGS: Record<string, IFlag> = {
  last: { type: 'number', valueHint: 'turns', description: 'Only this many of the latest turns' },
  ...PROVIDER_FLAG,
  'native-id': { type: 'string', valueHint: 'id', description: 'In place of SESSION' },
};

/** The commands that show conversations to a person. */
export function sessionCommands(manifest: readonly IManifestEntry[]): Record<string, ICliCommand> {
  const { summary, flags } = manifest.find(({ kind }) => kind === 'history-search') as IManifestEntry;
  return {
    ps: {
      summary: 'List every open session, those in terminals too',
      load: async () => (await import('./sessions.ts')).ps,
    },
    show: {
      summary: 'Print a conversation',
      positionals: [SESSION],
      flags: { full: { type: 'boolean', description: 'Do not shorten tool calls and output' }, ...CONVERSATION_FLAGS },
      load: async () => (await import('./conversation.ts')).show,
    },
    export: {
      summary: 'Write a whole conversation to standard output, as Markdown or JSON',
      positionals: [SESSION],
      flags: {
        format: { type: 'string', valueHint: 'markdown|json', description: 'Markdown unless set' },
        ...CONVERSATION_FLAGS,
      },
      load: async () => (await import('./conversation.ts')).exportConversation,
    },
    'history-search': {
      summary,
      positionals: [{ name: 'TEXT', description: 'What to find, in any letter case', isRest: true }],
      flags: { ...flags, text: { type: 'string', valueHint: 'text', description: 'In place of TEXT' } },
      load: async () => (await import('./sessions.ts')).search,
    },
  };
}

// Claude Code reads files and runs commands without any tool call when it expands a skill or an instruction file:
// `@PATH` includes a file, and !`COMMAND` in a skill includes a command's output. No hook sees those, so a thread's
// denials are enforced on them through the CLI's own settings.

import { isAbsolute, join } from 'node:path';
import { z } from 'zod';
import { patternsOf } from '../../contracts/threads/rule-syntax.ts';
import { knownMembers, optional, optionalFlag } from '../wire.ts';
import type { ClaudeConnection } from './connection.ts';

const FlagSettingsSchema = z.object({
  disableSkillShellExecution: optionalFlag,
  claudeMdExcludes: optional(z.array(z.string())),
  permissions: optional(z.looseObject({ deny: knownMembers(z.string()) })),
});
const SettingsSchema = z.object({
  sources: knownMembers(z.object({ source: z.string(), settings: FlagSettingsSchema })),
});

const ContextSchema = z.object({ memoryFiles: knownMembers(z.object({ path: z.string() })) });

/**
 * Matches the instruction files that the CLI loads because of their name. Denying one keeps the agent from changing it,
 * but not from following it.
 */
const INSTRUCTION_FILE = /\/(CLAUDE(\.local)?|AGENTS|MEMORY)\.md$|\/\.claude\/rules\//;

/**
 * The settings that a wrapper script may have given the CLI with `--settings`, and that ours would otherwise replace.
 */
export type IGivenSettings = Partial<z.infer<typeof FlagSettingsSchema>>;

export function givenSettingsIn(reply: unknown): IGivenSettings {
  return SettingsSchema.safeParse(reply).data?.sources.find(({ source }) => source === 'flagSettings')?.settings ?? {};
}

/** The absolute globs of the files that a `file:` pattern denies. */
function globsOf(pattern: string, workspaceRoot: string, home: string): string[] {
  const path = pattern.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => home).replace(/(?<=.)\/+$/, '');
  const inWorkspace = join(workspaceRoot.replace(/[*?[\]{}()!\\]/g, '\\$&'), path);
  const globs = isAbsolute(path) ? [path, inWorkspace] : path.includes('/') ? [inWorkspace] : [`/**/${path}`];
  return globs.flatMap((glob) => [glob, `${glob}/**`]);
}

/** The absolute globs of the files that a denial covers. */
export function deniedGlobs(rule: string, workspaceRoot: string, home: string): string[] {
  return patternsOf(rule).flatMap(({ type, pattern }) =>
    type === 'file' ? globsOf(pattern, workspaceRoot, home) : [],
  );
}

/** The CLI settings that enforce these denials during a turn. With no denials, they restore the `given` settings. */
export function turnSettings(rules: readonly string[], globs: string[], given: IGivenSettings): object {
  const limitsCommands = rules
    .flatMap(patternsOf)
    .some(({ type, pattern }) => type !== 'tool' || /^(bash|read|grep|\*)/i.test(pattern));
  return {
    disableSkillShellExecution: limitsCommands || (given.disableSkillShellExecution ?? null),
    claudeMdExcludes: [...(given.claudeMdExcludes ?? []), ...globs],
    permissions: given.permissions ?? null,
  };
}

/**
 * The settings that keep a skill from including a denied file. They are applied only once a skill is used, because the
 * CLI then also refuses calls on those files before our hook, which would name the rule, is asked.
 */
export function skillSettings(globs: string[], { permissions }: IGivenSettings): object {
  // In the CLI's rules, an absolute path starts with two slashes.
  return {
    permissions: { ...permissions, deny: [...(permissions?.deny ?? []), ...globs.map((glob) => `Read(/${glob})`)] },
  };
}

/** The files that instruction files have included. The CLI reads those as it starts, before any setting of ours. */
export async function includedFiles(connection: ClaudeConnection): Promise<string[]> {
  const { memoryFiles } = ContextSchema.parse(await connection.control('get_context_usage', { detail: 'summary' }));
  return memoryFiles.map(({ path }) => path).filter((path) => !INSTRUCTION_FILE.test(path));
}

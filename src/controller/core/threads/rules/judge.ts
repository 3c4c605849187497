import { join, relative, resolve } from 'node:path';
import { isInside } from '../../../../shared/node/files.ts';
import type { IApprovalKind, IApprovalPresentation } from '../../../contracts/threads/approvals.ts';
import { type IRuleType, patternsOf } from '../../../contracts/threads/rule-syntax.ts';
import { type IRules, RulesSchema } from '../../../contracts/threads/settings.ts';
import type { IToolCall } from '../../../providers/port-denials.ts';
import { allowCommand, type IAllowanceFinders } from './command-allowance.ts';
import { filesNamedIn } from './command-files.ts';
import { deniesCommand, opensShell } from './commands.ts';
import {
  allowsFile,
  deniesFile,
  exactFilePattern,
  expandHome,
  type IRulePath,
  isOrdinaryFile,
  toRulePath,
  withHome,
} from './files.ts';
import { escapeWildcards, matchesWildcard } from './wildcard.ts';

export interface IRulePlace {
  /** The folder in which the agent works. */
  workspaceRoot: string;
  /** The thread's workspace. It differs from `workspaceRoot` when the thread has a worktree. */
  projectRoot: string;
  /** The agent's home folder, for `~`. */
  home: string;
}

export interface IRuleSubject extends IRulePlace {
  kind: IApprovalKind;
  presentation: IApprovalPresentation;
}

export interface IVerdict {
  decision: 'accept' | 'decline';
  rule: string;
}

/** Finds the first rule of a type whose pattern passes the test. */
type IRuleFinder = (type: IRuleType, test: (pattern: string) => boolean) => string | undefined;

const RULED_KINDS: readonly IApprovalKind[] = ['command', 'file', 'tool'];

function finderFor(rules: readonly string[], home: string): IRuleFinder {
  const passes = (rule: string, type: IRuleType, test: (pattern: string) => boolean): boolean =>
    patternsOf(rule).some(
      (each) => each.type === type && test(type === 'file' ? withHome(each.pattern, home) : each.pattern),
    );
  return (type, test) => rules.find((rule) => passes(rule, type, test));
}

/**
 * A file's path and, for a thread in a worktree, the path of the same file in the other checkout. A denial of either
 * covers both.
 */
function inBothCheckouts(path: string, workspaceRoot: string, projectRoot: string): IRulePath[] {
  const roots = [...new Set([workspaceRoot, projectRoot])];
  const holder = roots.length > 1 ? roots.find((root) => isInside(root, path)) : undefined;
  return roots.map((root) => toRulePath(root, holder ? join(root, relative(holder, path)) : path));
}

/** A tool's name as denials compare it. Codex writes each hyphen in the name of an MCP server or tool as an underscore. */
function foldToolName(name: string): string {
  return name.toLowerCase().replaceAll('-', '_');
}

/** The first of these denials that covers a call. A command counts as using every file that it names. */
export function findDenial(
  rules: readonly string[],
  {
    tools,
    command,
    files,
    cwd,
    takesTypedInput = false,
    workspaceRoot,
    projectRoot,
    home,
  }: Omit<IToolCall, 'turnId' | 'tools'> & { tools: string[] } & IRulePlace,
): string | undefined {
  const find = finderFor(rules, home);
  const folder = resolve(workspaceRoot, cwd ?? '.');
  const isOpenShell = takesTypedInput && command !== null && opensShell(command);
  let paths: IRulePath[] | undefined;
  const isDenied = (pattern: string): boolean => {
    paths ??= [
      ...files.map((path) => resolve(folder, expandHome(path, home))),
      ...filesNamedIn(command ?? '', folder, home),
    ].flatMap((path) => inBothCheckouts(path, workspaceRoot, projectRoot));
    return isOpenShell || paths.some((path) => deniesFile(pattern, path));
  };
  return (
    find('command', (pattern) => isOpenShell || (command !== null && deniesCommand(pattern, command))) ??
    find('file', isDenied) ??
    find('tool', (pattern) => tools.some((tool) => matchesWildcard(foldToolName(pattern), foldToolName(tool))))
  );
}

function findAllowance(
  find: IRuleFinder,
  { kind, presentation: { command, cwd, files, tool }, workspaceRoot }: IRuleSubject,
): string | undefined {
  // No rule allows a command that runs outside the workspace, or in `.git`, `.claude` or `.codex`, since the same
  // command would do something else there.
  if (cwd !== undefined && !isOrdinaryFile(toRulePath(workspaceRoot, cwd))) return undefined;
  const paths = files.map((path) => toRulePath(workspaceRoot, path));
  const forPath = (path: IRulePath): string | undefined => find('file', (pattern) => allowsFile(pattern, path));
  const forFiles = kind === 'file' ? paths.map(forPath) : [];
  if (forFiles.length > 0 && forFiles.every(Boolean)) return [...new Set(forFiles)].join(', ');
  // A `tool:` allowance for a tool that runs commands or writes files would allow any command or file. So it is held to
  // the bounds of a wildcard.
  const isNamed = (pattern: string): boolean =>
    tool !== null && matchesWildcard(pattern.toLowerCase(), tool.toLowerCase());
  const forTool = paths.every(isOrdinaryFile) ? find('tool', isNamed) : undefined;
  if (command === null) return forTool;
  const finders: IAllowanceFinders = {
    forCommand: (test) => (kind === 'command' ? find('command', test) : undefined),
    forFile: (path) => forPath(toRulePath(workspaceRoot, path)),
  };
  return allowCommand(command, resolve(workspaceRoot, cwd ?? '.'), finders, forTool);
}

/**
 * Decides a request by rules. A denial in any of the sets beats every allowance, and null leaves the request to a
 * person.
 */
export function judge(sets: readonly IRules[], subject: IRuleSubject): IVerdict | null {
  if (!RULED_KINDS.includes(subject.kind)) return null;
  const { command, files, cwd, tool } = subject.presentation;
  const denial = findDenial(
    sets.flatMap(({ deny = [] }) => deny),
    { ...subject, command, files, cwd, tools: tool === null ? [] : [tool] },
  );
  if (denial) return { decision: 'decline', rule: denial };
  if (subject.presentation.needsPerson) return null;
  const allowance = findAllowance(
    finderFor(
      sets.flatMap(({ allow = [] }) => allow),
      subject.home,
    ),
    subject,
  );
  return allowance && subject.presentation.decisions.includes('accept')
    ? { decision: 'accept', rule: allowance }
    : null;
}

/**
 * The rules to add when a person answers an approval with "always": they allow exactly this command, these files or
 * this tool, and nothing wider.
 */
export function exactRules(subject: IRuleSubject): string[] | undefined {
  const { kind, presentation, workspaceRoot } = subject;
  // A command rule names no folder, so a rule made from a command that runs in a subfolder would allow that command in
  // every folder.
  if ((presentation.cwd ?? workspaceRoot) !== workspaceRoot) return undefined;
  const candidates: Partial<Record<IApprovalKind, string[]>> = {
    command: [`command:${escapeWildcards(presentation.command?.trim() ?? '')}`],
    file: presentation.files.map((path) => `file:${exactFilePattern(toRulePath(workspaceRoot, path)) ?? ''}`),
    tool:
      presentation.command === null && presentation.files.length === 0
        ? [`tool:${escapeWildcards(presentation.tool ?? '')}`]
        : undefined,
  };
  const { data: rules } = RulesSchema.safeParse({ allow: candidates[kind] });
  return rules && judge([rules], subject) ? rules.allow : undefined;
}

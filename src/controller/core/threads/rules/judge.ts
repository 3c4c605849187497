import { resolve } from 'node:path';
import type { IApprovalKind, IApprovalPresentation } from '../../../contracts/threads/approvals.ts';
import { type IRuleType, patternsOf } from '../../../contracts/threads/rule-syntax.ts';
import { type IRules, RulesSchema } from '../../../contracts/threads/settings.ts';
import type { IToolCall } from '../../../providers/port-denials.ts';
import { filesNamedIn } from './command-files.ts';
import { allowsCommand, deniesCommand, isSimpleCommand } from './commands.ts';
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

interface IRulePlace {
  workspaceRoot: string;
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

/** The first of these denials that covers a call. A command counts as using every file that it names. */
export function findDenial(
  rules: readonly string[],
  {
    tools,
    command,
    files,
    cwd,
    isOpenShell = false,
    workspaceRoot,
    home,
  }: Omit<IToolCall, 'turnId' | 'tools'> & { tools: string[] } & IRulePlace,
): string | undefined {
  const find = finderFor(rules, home);
  const folder = resolve(workspaceRoot, cwd ?? '.');
  let paths: IRulePath[] | undefined;
  const isDenied = (pattern: string): boolean => {
    paths ??= [
      ...files.map((path) => resolve(folder, expandHome(path, home))),
      ...filesNamedIn(command ?? '', folder, home),
    ].map((path) => toRulePath(workspaceRoot, path));
    return isOpenShell || paths.some((path) => deniesFile(pattern, path));
  };
  return (
    find('command', (pattern) => isOpenShell || (command !== null && deniesCommand(pattern, command))) ??
    find('file', isDenied) ??
    find('tool', (pattern) => tools.some((tool) => matchesWildcard(pattern.toLowerCase(), tool.toLowerCase())))
  );
}

function findAllowance(
  find: IRuleFinder,
  { kind, presentation: { command, cwd, files, tool }, workspaceRoot }: IRuleSubject,
): string | undefined {
  // The same words do something else in another folder.
  if (cwd !== undefined && !isOrdinaryFile(toRulePath(workspaceRoot, cwd))) return undefined;
  const paths = files.map((path) => toRulePath(workspaceRoot, path));
  const forCommand =
    kind === 'command' && command !== null && find('command', (pattern) => allowsCommand(pattern, command));
  if (forCommand) return forCommand;
  const forFiles = kind === 'file' ? paths.map((path) => find('file', (pattern) => allowsFile(pattern, path))) : [];
  if (forFiles.length > 0 && forFiles.every(Boolean)) return [...new Set(forFiles)].join(', ');
  // Naming the tool that runs commands or writes files is a wildcard over those, and is held to the same bounds.
  const isTame = (command === null || isSimpleCommand(command)) && paths.every(isOrdinaryFile);
  const isNamed = (pattern: string): boolean =>
    tool !== null && matchesWildcard(pattern.toLowerCase(), tool.toLowerCase());
  return find('tool', (pattern) => isTame && isNamed(pattern));
}

/** A denial in any of the sets beats every allowance. Null leaves the request to a person. */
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

/** The rules that allow this very command, these very files or this tool from now on, and nothing wider. */
export function exactRules(subject: IRuleSubject): string[] | undefined {
  const { kind, presentation, workspaceRoot } = subject;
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

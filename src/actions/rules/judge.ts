import type { IApprovalKind, IApprovalPresentation } from '../../contracts/approvals.ts';
import { type IRules, RulesSchema } from '../../contracts/settings.ts';
import { allowsCommand, deniesCommand, isSimpleCommand } from './commands.ts';
import { allowsFile, deniesFile, exactFilePattern, isOrdinaryFile, toRulePath } from './files.ts';
import { escapeWildcards, matchesWildcard } from './wildcard.ts';

export interface IRuleSubject {
  kind: IApprovalKind;
  presentation: IApprovalPresentation;
  workspaceRoot: string;
}

export interface IVerdict {
  decision: 'accept' | 'decline';
  rule: string;
}

/** Finds the first rule of a type whose pattern passes the test. */
type IRuleFinder = (type: 'command' | 'file' | 'tool', test: (pattern: string) => boolean) => string | undefined;

const RULED_KINDS: readonly IApprovalKind[] = ['command', 'file', 'tool'];

function finderFor(rules: string[]): IRuleFinder {
  return (type, test) => rules.find((rule) => rule.startsWith(`${type}:`) && test(rule.slice(type.length + 1)));
}

function findDenial(
  find: IRuleFinder,
  { presentation: { command, files, tool }, workspaceRoot }: IRuleSubject,
): string | undefined {
  return (
    find('command', (pattern) => command !== null && deniesCommand(pattern, command)) ??
    find('file', (pattern) => files.some((path) => deniesFile(pattern, toRulePath(workspaceRoot, path)))) ??
    find('tool', (pattern) => tool !== null && matchesWildcard(pattern.toLowerCase(), tool.toLowerCase()))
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
  const denial = findDenial(finderFor(sets.flatMap(({ deny = [] }) => deny)), subject);
  if (denial) return { decision: 'decline', rule: denial };
  if (subject.presentation.needsPerson) return null;
  const allowance = findAllowance(finderFor(sets.flatMap(({ allow = [] }) => allow)), subject);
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

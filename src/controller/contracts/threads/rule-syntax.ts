// The syntax of approval rules. A rule that is written like one of Claude Code's permission rules is either understood,
// or refused with a message that shows our syntax. A rule that could never match is refused.

export type IRuleType = 'command' | 'file' | 'tool';

export interface IRulePattern {
  type: IRuleType;
  pattern: string;
}

const TYPED = /^(command|file|tool):\s*(\S.*)$/is;
const TOOL_CALL = /^([\w-]+)\((.*)\)$/s;
const FILE_TOOL = /^(Read|Edit|MultiEdit|Write|NotebookEdit|Glob|Grep)$/i;

/** Converts a rule in Claude Code's syntax, `Tool(argument)` or a tool's bare name, to our syntax. */
function respell(text: string): string {
  const [, tool = text, argument] = TOOL_CALL.exec(text) ?? [];
  if (argument && /^bash$/i.test(tool)) return `command:${argument}`;
  return argument && FILE_TOOL.test(tool) ? `file:${argument.replace(/^\/\//, '/')}` : `tool:${tool}`;
}

/** Why a rule is invalid, or undefined if it is valid. */
export function ruleProblem(rule: string): string | undefined {
  const [, given, pattern = ''] = TYPED.exec(rule) ?? [];
  const type = given?.toLowerCase();
  const cannot = (why: string): string => `The rule "${rule}" can match nothing: ${why}`;
  if (!type) {
    const hint = /^[A-Z]\w+(\(.*\))?$/s.test(rule) ? `. Write ${respell(rule)}` : '';
    return `The rule "${rule}" is not command:GLOB, file:GLOB or tool:GLOB${hint}`;
  }
  if (pattern.startsWith('!')) return 'A rule cannot be negated with "!". Put it in the other list';
  if (/^(["'])[^"']*\*[^"']*\1$/.test(pattern))
    return cannot(`leave the quotes out, as in ${type}:${pattern.slice(1, -1)}`);
  if (type === 'tool' && TOOL_CALL.test(pattern) && !/^bash\(.+\)$/is.test(pattern))
    return cannot(`a tool's name has no arguments. Write ${respell(pattern)}`);
  if (type === 'tool' && !TOOL_CALL.test(pattern) && /[,|]/.test(pattern))
    return cannot('give each tool a rule of its own');
  if (type === 'command' && TOOL_CALL.test(pattern) && /^bash\(/i.test(pattern))
    return cannot(`write ${respell(pattern)}`);
  if (type === 'command' && /^\^|^[\w-]+(\|[\w-]+)+$/.test(pattern))
    return cannot('it is a glob, not a regular expression. Give each command a rule of its own');
  if (type === 'file' && /(?:,\s*|\s)(?:\*\.|\.\w)|\.\w+\s*\|/.test(pattern.replace(/\{.*?\}|\\./g, '_')))
    return cannot('give each file a rule of its own');
  if (type === 'file' && /(?:^|\/)(?!\.\.?\/)[^/]+\/\.\.(?:\/|$)/.test(pattern))
    return cannot('write its path without ".."');
  if (type === 'file' && /\\[\w.]/.test(pattern)) return cannot('folders are separated by "/"');
  if (type === 'file' && /^(~[^/]|\$(?!HOME\/|\{HOME\}\/)\{?[A-Z_]+\}?\/)/.test(pattern) && !pattern.startsWith('~$'))
    return cannot('only "~/" and "$HOME/" are expanded');
  return undefined;
}

/** The patterns that a rule stands for, in Unicode's composed form (NFC), as the text that they are matched with is. */
export function patternsOf(rule: string): IRulePattern[] {
  const [, given = '', pattern = ''] = TYPED.exec(rule.normalize()) ?? [];
  const type = given.toLowerCase() as IRuleType;
  if (type === 'tool' && /^bash\(.+\)$/is.test(pattern)) return patternsOf(respell(pattern));
  // `git push:*` is Claude Code's way to say "with any arguments". The pattern is also kept as written, since `npm run
  // test:*` may mean the scripts whose names start with `test:`.
  const prefix = type === 'command' && /^(.+):\*$/s.exec(pattern)?.[1];
  const isWholeServer = type === 'tool' && /^mcp__(?:(?!__)[^*])+$/.test(pattern);
  const more = prefix ? [prefix, `${prefix} *`] : isWholeServer ? [`${pattern}__*`] : [];
  return [pattern, ...more].map((each) => ({ type, pattern: each }));
}

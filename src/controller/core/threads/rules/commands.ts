// Finds the commands that a denial covers. This errs toward a match, so it reads a line in every way that a shell might.

import { basename } from 'node:path';
import { commandsAnywhereIn } from './shell-syntax.ts';
import { matchesWildcard } from './wildcard.ts';

/** Keywords and assignments that can stand before a command's name. */
const PREAMBLE = /^(?:(?:if|then|elif|else|while|until|do|!|\w+=\S*) )+/;
const SHELL = /^(ba|da|z|k|fi)?sh$/;
/** Programs whose arguments are, or hold, another command. */
const WRAPPERS = new Set(
  `sudo doas su env command builtin exec eval time nohup setsid nice ionice chrt taskset stdbuf unbuffer script timeout
  flock watch xargs parallel find strace caffeinate busybox npx bunx`.split(/\s+/),
);
/** The options that can stand before Git's subcommand. Some take their value as a word of its own. */
const GIT_OPTIONS =
  /^git (?:(?:(?:-[Cc]|--(?:git-dir|work-tree|namespace|config-env|attr-source)) \S+|-[-\w]+(?:=\S+)?) )+/;
const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"|\\ /gs;
const REDIRECTION = /(?:(?<!\S)\d)?(?:&?>>?|<)&?[ \t]*[^\s;&|()<>]+/g;
const SEPARATOR = /[;&|()`{}\n]/;
const MAX_WRAPPER_WORDS = 32;

function tidy(text: string): string {
  return text
    .replace(/['"]|\\(?![*\\])/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** The command without its redirections, and with each quoted string as one plain word. */
function withPlainWords(command: string): string {
  return command.replace(QUOTED, (text) => text.replace(/[\s;&|()<>`{}\\]/g, '_')).replace(REDIRECTION, ' ');
}

/** The commands that one part of a chain may run: itself, and whatever follows any word of a wrapper or a shell. */
function commandsIn(part: string): string[] {
  const words = tidy(part).replace(PREAMBLE, '').split(' ');
  const first = basename(words[0] ?? '');
  const starts = WRAPPERS.has(first) || SHELL.test(first) ? [...words.keys()].slice(0, MAX_WRAPPER_WORDS) : [0];
  return starts.flatMap((start): string[] => {
    const [program = '', ...rest] = words.slice(start);
    const whole = [basename(program), ...rest].join(' ');
    return [[program, ...rest].join(' '), whole, whole.replace(GIT_OPTIONS, 'git ')];
  });
}

/**
 * Whether a denial's pattern covers a command. It matches any part of a chain, whatever its quotes and spacing, and
 * with more arguments or with none. Quotes are read both ways: as holding commands, as in `sh -c "rm x"`, and as making
 * one word, as in `NAME="a b" rm x`.
 */
export function deniesCommand(pattern: string, command: string): boolean {
  const whole = command.normalize().replaceAll('\\\n', '');
  const pieces = [whole, withPlainWords(whole)].flatMap((reading) => reading.split(SEPARATOR));
  const parts = [...new Set([...pieces, ...commandsAnywhereIn(whole)])].flatMap(commandsIn);
  const patterns = [pattern, tidy(pattern), `${tidy(pattern)} *`, tidy(pattern).replace(/ \*$/, '')];
  return [whole.trim(), ...parts].some((part) => part !== '' && patterns.some((each) => matchesWildcard(each, part)));
}

/** Whether a command starts a shell that has no script and no `-c`, and so runs whatever is typed into it. */
export function opensShell(command: string): boolean {
  const isWaitingShell = (candidate: string): boolean => {
    const [program = '', ...args] = candidate.replace(/ (?:[-+]\w*[oO]|--rcfile|--init-file) \S+/g, '').split(' ');
    return SHELL.test(program) && args.every((arg) => /^[-+]/.test(arg) && !/^-\w*c|^--(version|help)$/.test(arg));
  };
  // A shell at the end of a pipe reads that pipe, and not what is typed.
  const pipelines = withPlainWords(command).split(/[;&()`{}\n]|\|\|/);
  return pipelines.some((pipeline) => commandsIn(pipeline.split('|')[0] ?? '').some(isWaitingShell));
}

import { basename } from 'node:path';
import { hasWildcard, matchesWildcard } from './wildcard.ts';

/** Quoted text that the shell leaves alone, and escaped characters. */
const INERT = /'[^']*'|"(?:[^"`$\\]|\\[^\n])*"|\\[^\n]/g;
/** What chains, substitutes or redirects, a comment (inside which quotes mean nothing), or a quote left open. */
const ACTIVE = /[;&|<>()`$#'"\\\p{Cc}]/u;
/** Keywords and assignments that can stand before a command's name. */
const PREAMBLE = /^(?:(?:if|then|elif|else|while|until|do|time|!|\w+=\S*) )+/;
const RUNS_ANOTHER =
  /^(sudo|doas|env|command|builtin|exec|eval|nohup|setsid|nice|ionice|stdbuf|timeout|watch|xargs|find|busybox|npx|bunx|(ba|da|z|k|fi)?sh)$/;
/** Those that stand before Git's subcommand. */
const GIT_OPTIONS = /^git (?:(?:-[Cc] \S+|-[-\w]+(?:=\S+)?) )+/;
const MAX_WRAPPER_WORDS = 32;
const MAX_SIMPLE_CHARACTERS = 16_384;

/** Whether a command is one program with plain arguments. This errs toward no, which only means that a person is asked. */
export function isSimpleCommand(command: string): boolean {
  return (
    command.length <= MAX_SIMPLE_CHARACTERS && !ACTIVE.test(command.trim().replace(INERT, '_').replaceAll('\t', ' '))
  );
}

export function allowsCommand(pattern: string, command: string): boolean {
  return matchesWildcard(pattern, command.normalize().trim()) && (!hasWildcard(pattern) || isSimpleCommand(command));
}

/** The commands that one part of a chain may run: itself, and whatever follows a word of a program that runs another. */
function commandsIn(part: string): string[] {
  const words = part.replace(PREAMBLE, '').split(' ');
  const starts = RUNS_ANOTHER.test(basename(words[0] ?? '')) ? [...words.keys()].slice(0, MAX_WRAPPER_WORDS) : [0];
  return starts.flatMap((start): string[] => {
    const [program = '', ...rest] = words.slice(start);
    const whole = [basename(program), ...rest].join(' ');
    return [[program, ...rest].join(' '), whole, whole.replace(GIT_OPTIONS, 'git ')];
  });
}

/** A denial catches any part of a chain, whatever its quotes and spacing, and with more arguments or with none. */
export function deniesCommand(pattern: string, command: string): boolean {
  const tidy = (text: string): string =>
    text
      .replace(/['"]|\\(?![*\\])/g, '')
      .replace(/\s+/g, ' ')
      .trim();
  const whole = command.normalize().replaceAll('\\\n', '');
  const parts = whole.split(/[;&|()`{}\n]/).flatMap((part) => commandsIn(tidy(part)));
  const patterns = [pattern, tidy(pattern), `${tidy(pattern)} *`, tidy(pattern).replace(/ \*$/, '')];
  return [whole.trim(), ...parts].some((part) => part !== '' && patterns.some((each) => matchesWildcard(each, part)));
}

import { hasWildcard, matchesWildcard } from './wildcard.ts';

/** Quoted text that the shell leaves alone, and escaped characters. */
const INERT = /'[^']*'|"(?:[^"`$\\]|\\[^\n])*"|\\[^\n]/g;
/** What chains, substitutes or redirects, a comment (inside which quotes mean nothing), or a quote left open. */
const ACTIVE = /[;&|<>()`$#'"\\\p{Cc}]/u;
/** Keywords and assignments that can stand before a command's name. */
const PREAMBLE = /^(?:(?:if|then|elif|else|while|until|do|time|!|\w+=\S*) )+/;
const MAX_SIMPLE_CHARACTERS = 16_384;

/** Whether a command is one program with plain arguments. This errs toward no, which only means that a person is asked. */
export function isSimpleCommand(command: string): boolean {
  return (
    command.length <= MAX_SIMPLE_CHARACTERS && !ACTIVE.test(command.trim().replace(INERT, '_').replaceAll('\t', ' '))
  );
}

export function allowsCommand(pattern: string, command: string): boolean {
  return matchesWildcard(pattern, command.trim()) && (!hasWildcard(pattern) || isSimpleCommand(command));
}

/** A denial also catches any part of a chain, whatever its quotes and spacing. */
export function deniesCommand(pattern: string, command: string): boolean {
  const parts = command.split(/[;&|()`{}\n]/).map((part) =>
    part
      .replace(/['"\\]/g, '')
      .replace(/\s+/g, ' ')
      .trim()
      .replace(PREAMBLE, ''),
  );
  return [command.trim(), ...parts].some((part) => part !== '' && matchesWildcard(pattern, part));
}

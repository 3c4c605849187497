import { existsSync } from 'node:fs';
import { basename, dirname, relative, resolve } from 'node:path';
import { quote } from 'shell-quote';
import { invalidRequest } from '../../contracts/errors.ts';
import type { Invocation } from '../command.ts';

export const DEFAULT_DIRECTORY = 'plan';

/** A plan may also be named by one of its documents. */
export function planDirectory(
  invocation: Invocation,
  fallback: string = existsSync('plan.md') ? '.' : DEFAULT_DIRECTORY,
): string {
  const given = invocation.positionals[0] ?? invocation.text('directory') ?? fallback;
  if (given === '') throw invalidRequest('DIR is empty.');
  return resolve(['plan.md', 'milestones.md'].includes(basename(given)) ? dirname(given) : given);
}

/** A command to suggest, for the plan in this directory. */
export function planCommand(verb: string, directory: string): string {
  return `jg-agent-hq plan ${verb} ${quote([relative('.', directory) || '.'])}`;
}

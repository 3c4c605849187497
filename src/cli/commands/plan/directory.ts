import { existsSync } from 'node:fs';
import { basename, dirname, relative, resolve } from 'node:path';
import { quote } from 'shell-quote';
import { findMisnamed, listFolder } from '../../../controller/entries/plan-names.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';

export const DEFAULT_DIRECTORY = 'plan';

/** A misnamed plan here is chosen where there is no other, so that the error can name it. */
function usualDirectory(): string {
  const isMisnamedHere = !existsSync(DEFAULT_DIRECTORY) && findMisnamed(listFolder('.'), 'plan.md', false);
  return existsSync('plan.md') || isMisnamedHere ? '.' : DEFAULT_DIRECTORY;
}

/** A plan may also be named by one of its documents. */
export function planDirectory(given: string = usualDirectory()): string {
  if (given === '') throw invalidRequest('DIR is empty.');
  return resolve(['plan.md', 'milestones.md'].includes(basename(given).toLowerCase()) ? dirname(given) : given);
}

/** A command to suggest, for the plan in this directory. */
export function planCommand(verb: string, directory: string): string {
  return `jg-agent-hq plan ${verb} ${quote([relative('.', directory) || '.'])}`;
}

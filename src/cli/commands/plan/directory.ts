import { existsSync } from 'node:fs';
import { basename, dirname, relative, resolve } from 'node:path';
import { quote } from 'shell-quote';
import { findMisnamed, listFolder } from '../../../controller/entries/plan-names.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';

export const DEFAULT_DIRECTORY = 'plan';

/**
 * The plan's folder when none is named. If there is only a misnamed plan.md here, this folder is chosen so that the
 * error can point it out.
 */
function usualDirectory(): string {
  const isMisnamedHere = !existsSync(DEFAULT_DIRECTORY) && findMisnamed(listFolder('.'), 'plan.md', false);
  return existsSync('plan.md') || isMisnamedHere ? '.' : DEFAULT_DIRECTORY;
}

/** The absolute path of a plan's folder. `given` may also be the path of its plan.md or milestones.md. */
export function planDirectory(given: string = usualDirectory()): string {
  if (given === '') throw invalidRequest('DIR is empty.');
  return resolve(['plan.md', 'milestones.md'].includes(basename(given).toLowerCase()) ? dirname(given) : given);
}

/** A `plan` command line to suggest, for the plan in this folder. */
export function planCommand(verb: string, directory: string): string {
  return `jg-agent-hq plan ${verb} ${quote([relative('.', directory) || '.'])}`;
}

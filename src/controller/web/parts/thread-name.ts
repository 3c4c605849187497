// What the forms that name a thread share.

import { nullIfNotFound } from '../../../shared/base/errors.ts';
import type { Project } from '../state/project.ts';

export const NAME_RULES = {
  autocomplete: 'off',
  autocapitalize: 'none',
  maxLength: 32,
  pattern: ' *[A-Za-z0-9][A-Za-z0-9\\-]* *',
  title: 'Letters, digits and hyphens',
} as const;

/** Throws if a thread has this name, since the controller would give the new one another without a word. */
export async function requireFreeName(project: Project, name: string | undefined): Promise<void> {
  const taken = name && (await project.read({ kind: 'managed-thread-name', name }).catch(nullIfNotFound));
  if (taken && !taken.worktree?.isRemoved)
    throw new Error(`There is a thread named ${taken.name} already. Choose another name.`);
}

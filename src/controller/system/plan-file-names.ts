import { readdirSync } from 'node:fs';
import { systemCode } from '../../shared/node/files.ts';

const LOOKALIKES = {
  'plan.md': /^\s*plan\.(md|markdown)(\.(md|txt))?\s*$/i,
  'milestones.md': /^\s*milestones?\.(md|markdown)(\.(md|txt))?\s*$/i,
};

export function listFolder(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch (error) {
    // A folder that is missing or cannot be read is reported later, when the plan's documents are read.
    if (systemCode(error)) return [];
    throw error;
  }
}

/**
 * Finds a misnamed plan document: a folder entry whose name resembles `name`, but which is not the file that is read.
 *
 * @param wasRead Whether opening `name` found a file. Where the file system ignores letter case, that file may be the
 * entry with the similar name, which then does not count as misnamed.
 */
export function findMisnamed(
  entries: readonly string[],
  name: keyof typeof LOOKALIKES,
  wasRead: boolean,
): string | undefined {
  if (!wasRead) return entries.find((entry) => LOOKALIKES[name].test(entry));
  return entries.includes(name) ? entries.find((entry) => entry !== name && entry.toLowerCase() === name) : undefined;
}

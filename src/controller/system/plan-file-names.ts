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
    // Reading the documents reports a folder that is missing or closed to us.
    if (systemCode(error)) return [];
    throw error;
  }
}

/**
 * A file that was plainly meant to be this document, and is not the one that is read.
 *
 * @param wasRead Whether the name opened a file. Where the file system ignores letter case, that is the lookalike.
 */
export function findMisnamed(
  entries: readonly string[],
  name: keyof typeof LOOKALIKES,
  wasRead: boolean,
): string | undefined {
  if (!wasRead) return entries.find((entry) => LOOKALIKES[name].test(entry));
  return entries.includes(name) ? entries.find((entry) => entry !== name && entry.toLowerCase() === name) : undefined;
}

import { linkSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HqError } from '../../../../shared/base/errors.ts';
import { syncDirectory } from '../../../../shared/node/files.ts';
import { sha256 } from '../../../../shared/node/hash.ts';
import type { IPlanFileName } from '../../../contracts/plans/records.ts';
import { readPlanFile } from './read.ts';

/** A plan's files, in the order in which they are written. */
export const PLAN_FILES: readonly IPlanFileName[] = ['milestones.md', 'plan.md', 'coordination.json'];

/** A file that a change depends on. */
export interface IFileChange {
  name: IPlanFileName;
  /** The file's hash when the change was decided, or null if it did not exist. */
  before: string | null;
  /** The new content, or null to leave the file unchanged. */
  source: string | null;
}

function draftOf(directory: string, name: IPlanFileName): string {
  return join(directory, `.${name}.draft`);
}

function removeDrafts(directory: string): void {
  for (const name of PLAN_FILES) rmSync(draftOf(directory, name), { force: true });
}

/** Whether the file already has its new content. Throws if it has neither the new nor the old. */
function isApplied(directory: string, { name, before, source }: IFileChange): boolean {
  const found = readPlanFile(directory, name)?.sha256 ?? null;
  if (source !== null && found === sha256(source)) return true;
  if (found === before) return false;
  const message = `${name} was edited while this change was being written, and has been left as it is.`;
  throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { reason: 'document-changed' });
}

/**
 * Replaces each file in one step, in the order given, and may be repeated after a crash. Hold the document locks.
 * A program that takes no lock can still lose an edit, in the instant between the last comparison and the rename.
 */
export function applyChanges(directory: string, changes: readonly IFileChange[], onReplaced?: () => void): void {
  removeDrafts(directory);
  const due = changes.filter((change) => !isApplied(directory, change));
  try {
    for (const change of due) {
      const { name, before, source } = change;
      if (source === null) continue;
      const draft = draftOf(directory, name);
      writeFileSync(draft, source, { flag: 'wx', mode: 0o600, flush: true });
      if (isApplied(directory, change)) continue;
      // A link, unlike a rename, fails if the file has appeared meanwhile.
      (before === null ? linkSync : renameSync)(draft, join(directory, name));
      onReplaced?.();
      syncDirectory(directory);
    }
  } finally {
    removeDrafts(directory);
  }
  syncDirectory(directory);
}

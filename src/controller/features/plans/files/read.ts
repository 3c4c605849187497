import { join } from 'node:path';
import { systemCode } from '../../../../shared/node/files.ts';
import { sha256 } from '../../../../shared/node/hash.ts';
import { openFile, readBytes } from '../../../../shared/node/regular-file.ts';
import { PLAN_LIMITS as LIMITS } from '../../../contracts/limits.ts';
import type { IPlanFileName } from '../../../contracts/plans/records.ts';
import { invalidFile, PlanInvalid } from '../documents/problems.ts';

export interface IPlanFile {
  /** The file's raw text, with any BOM. */
  source: string;
  sha256: string;
}

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

const CAUSES: Record<string, string> = {
  ELOOP: 'It is a symbolic link. Put the file itself here.',
  EACCES: 'It may not be read.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'It is not UTF-8. Save it as that.',
};

export function checkSize(
  name: IPlanFileName,
  size: number,
  subject: 'It has' | 'It would have' = 'It would have',
): void {
  const limit = name === 'coordination.json' ? LIMITS.coordinationBytes : LIMITS.documentBytes;
  if (size > limit)
    throw invalidFile(
      name,
      `${subject} ${size} bytes, which is past the limit of ${limit}. Go on in a new, smaller plan.`,
    );
}

/**
 * Reads a plan file, or returns null if it is missing. A hard-linked file is refused, since replacing it would break
 * the link.
 */
export function readPlanFile(directory: string, name: IPlanFileName): IPlanFile | null {
  try {
    using file = openFile(join(directory, name));
    const { size, nlink } = file.stats;
    checkSize(name, size, 'It has');
    if (nlink > 1) throw invalidFile(name, 'It has a second hard link. Replace it with a copy.');
    const bytes = readBytes(file, { start: 0, length: size });
    return { source: utf8.decode(bytes), sha256: sha256(bytes) };
  } catch (error) {
    if (error instanceof PlanInvalid) throw error;
    const code = systemCode(error);
    if (code === 'ENOENT' || code === 'ENOTDIR') return null;
    throw invalidFile(name, CAUSES[code ?? ''] ?? `It cannot be read as a regular file${code ? ` (${code})` : ''}.`);
  }
}

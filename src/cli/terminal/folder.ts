import { relative } from 'node:path';

/** A folder as lists show it: relative to the working directory. */
export function describeFolder(path: string): string {
  return relative(process.cwd(), path) || '.';
}

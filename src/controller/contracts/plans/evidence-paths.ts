// Which paths a milestone's evidence may list. It is apart from the schemas, so that a client can use it without zod.

export const EXCLUDED_FOLDERS = ['.git', '.archive', '.backup', '.backups'];

/** Whether a relative path may stand in checkout evidence. */
export function isEvidencePath(path: string): boolean {
  const refused = ['', '.', '..', ...EXCLUDED_FOLDERS];
  return (
    path.length <= 1024 && !path.includes('\0') && !path.split('/').some((part) => refused.includes(part.toLowerCase()))
  );
}

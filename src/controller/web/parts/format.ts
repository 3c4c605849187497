export function baseName(path: string): string {
  return path.split('/').findLast(Boolean) ?? path;
}

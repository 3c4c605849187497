/** Makes a UUID of version 8 from a SHA-256 hash in hexadecimal. */
export function uuidFromHash(hash: string): string {
  return hash.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}

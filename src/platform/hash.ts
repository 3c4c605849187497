/** In hex. Text is hashed as UTF-8. */
export function sha256(data: string | Uint8Array): string {
  // Importing the module would add to the start of a worker that may never hash anything.
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(data).digest('hex');
}

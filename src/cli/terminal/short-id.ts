/** The start of a UUID, as lists show it. Every command accepts it in place of the whole ID. */
export function shortId(id: string): string {
  return id.slice(0, 8);
}

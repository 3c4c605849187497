// Readers for JSON of no promised shape. The transcript worker meets every record of a file with these, where loading
// and running schemas would cost more than the parsing does.

export type IJsonObject = Readonly<Record<string, unknown>>;

export function asObject(value: unknown): IJsonObject {
  return typeof value === 'object' && value !== null ? (value as IJsonObject) : {};
}

export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string | null {
  return typeof value === 'string' ? value : null;
}

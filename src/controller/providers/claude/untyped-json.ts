// Readers for JSON of unknown shape. The transcript worker uses them on every record of a file, where loading and
// running schemas would cost more than the parsing does.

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

import type { IDatabase, ISqlValue } from '../../../shared/node/sqlite.ts';

// A table keeps each row's fields as JSON in `record`, and exposes those that queries need as generated columns.

/** A generated column for one field of `record`. Its text is part of the stored format. */
export function field(column: string, name: string): string {
  return `${column} TEXT GENERATED ALWAYS AS (json_extract(record, '$.${name}'))`;
}

export function getRecord<Value>(db: IDatabase, sql: string, ...values: ISqlValue[]): Value | undefined {
  const row = db.get<{ record: string }>(sql, ...values);
  return row && JSON.parse(row.record);
}

export function allRecords<Value>(db: IDatabase, sql: string, ...values: ISqlValue[]): Value[] {
  return db.all<{ record: string }>(sql, ...values).map(({ record }): Value => JSON.parse(record));
}

export function hasTable(db: IDatabase, name: string): boolean {
  return db.get("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name) !== undefined;
}

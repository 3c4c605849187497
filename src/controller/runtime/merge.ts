type IIntersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;

/** Joins the tables that several features contribute. A name that two of them use is a programming error. */
export function mergeTables<Table extends object>(tables: readonly Table[]): IIntersection<Table> {
  const merged: Record<string, unknown> = {};
  for (const [name, value] of tables.flatMap((table) => Object.entries(table))) {
    if (Object.hasOwn(merged, name)) throw new Error(`Two features define "${name}".`);
    merged[name] = value;
  }
  return merged as IIntersection<Table>;
}

// Keeps an application's own table in the controller's database: node shared-storage.ts STATE_ROOT NOTE
import { resolve } from 'node:path';
import { createAgentHq, type IStorageDescriptor, isPreviousRuntimeStopped } from 'jg-agent-hq';

/** What this example needs of a connection, which both runtimes' own libraries have. */
interface IConnection {
  exec(sql: string): unknown;
  prepare(sql: string): { run(...values: string[]): unknown; all(): unknown[] };
  close(): void;
}

// The controller must use the same SQLite library as this program, or the two would not see each other's locks.
const sqliteDriver = process.versions.bun ? 'bun:sqlite' : 'node:sqlite';

async function open({ databasePath, driver, connectionSettings }: IStorageDescriptor): Promise<IConnection> {
  const library = await import(driver);
  const db: IConnection = new (library.DatabaseSync ?? library.Database)(databasePath);
  db.exec(
    `PRAGMA busy_timeout = ${connectionSettings.busyTimeoutMs}; PRAGMA foreign_keys = on; PRAGMA synchronous = full`,
  );
  return db;
}

const [stateRoot = '.runtime', note = 'Hello'] = process.argv.slice(2);
await using hq = await createAgentHq({
  stateRoot: resolve(stateRoot),
  allowedRoots: [process.cwd()],
  sqliteDriver,
  isPreviousRuntimeStopped,
});
const db = await open(hq.storage);
try {
  // A change of schema waits until the controller has nothing under way, and keeps it out meanwhile.
  await hq.withStorageMaintenance(() =>
    db.exec('CREATE TABLE IF NOT EXISTS app_note (text TEXT NOT NULL); PRAGMA user_version = 1'),
  );
  db.prepare('INSERT INTO app_note VALUES (?)').run(note);
  console.log(JSON.stringify(db.prepare('SELECT text FROM app_note').all()));
} finally {
  db.close();
}

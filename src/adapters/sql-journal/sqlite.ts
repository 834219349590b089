import Sqlite from "better-sqlite3";
import { Kysely, type SqliteDatabase, SqliteDialect } from "kysely";
import { SquallError } from "../../model/errors.ts";
import { createOnce } from "../create-once.ts";
import type { Connection } from "./connection.ts";
import { MIGRATIONS } from "./migrations/index.ts";
import type { Spellings } from "./migrations/migration.ts";
import type { Database } from "./schema.ts";

const BUSY_TIMEOUT_MS = 60_000;
const MOST_STATEMENTS = 200;
const SPELLINGS: Spellings = { serialKey: "INTEGER PRIMARY KEY AUTOINCREMENT" };

export function connectSqlite(file: string): Connection {
  // Switching to WAL fails at once when another process is doing the same, so it is done out of sight.
  createOnce(file, (draft) => new Sqlite(draft).exec("PRAGMA journal_mode = WAL").close());
  const database = new Sqlite(file, { timeout: BUSY_TIMEOUT_MS });
  // Under WAL's default, a power cut could lose the intent of a write that the warehouse kept.
  database.pragma("synchronous = FULL");
  migrate(database, file);
  const db: Database = new Kysely({ dialect: new SqliteDialect({ database: reusingStatements(database) }) });
  return { db, close: () => db.destroy() };
}

/** Kysely prepares each statement anew, which takes longer than most of ours take to run. */
function reusingStatements(database: Sqlite.Database): SqliteDatabase {
  const statements = new Map<string, Sqlite.Statement>();
  return {
    close: () => database.close(),
    prepare(sql) {
      const statement = statements.get(sql) ?? database.prepare(sql);
      // Lists of values make for any number of texts.
      if (statements.size >= MOST_STATEMENTS) statements.clear();
      statements.set(sql, statement);
      return statement;
    },
  };
}

function migrate(database: Sqlite.Database, file: string): void {
  const version = (): number => database.pragma("user_version", { simple: true }) as number;
  if (version() === MIGRATIONS.length) return;
  if (version() > MIGRATIONS.length) {
    throw new SquallError(`${file} was written by a newer Squall.`, "Upgrade Squall to use this project.");
  }
  const upgrade = database.transaction(() => {
    for (const migration of MIGRATIONS.slice(version())) database.exec(migration(SPELLINGS));
    database.pragma(`user_version = ${MIGRATIONS.length}`);
  });
  upgrade.immediate();
}

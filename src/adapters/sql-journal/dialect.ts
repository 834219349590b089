import { type Kysely, PostgresAdapter, sql } from "kysely";

export const isPostgres = <Tables>(db: Kysely<Tables>): boolean =>
  db.getExecutor().adapter instanceof PostgresAdapter;

/**
 * Makes the transactions that give one name take turns, from here until each ends. On SQLite all writers do
 * so anyway, provided that their first statement writes.
 */
export async function takeTurn<Tables>(transaction: Kysely<Tables>, name: string): Promise<void> {
  if (!isPostgres(transaction)) return;
  await sql`SELECT pg_advisory_xact_lock(hashtextextended(${name}, 0))`.execute(transaction);
}

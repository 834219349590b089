import { sql } from "kysely";
import { UNWATCHED_ORIGINS, type Usage } from "../../model/run.ts";
import type { Commit, Lease, SealedRevision } from "../../ports/journal.ts";
import { fence, NO_LEASE, type RunChanges, type RunRow } from "./leases.ts";
import { toEntryRow } from "./rows.ts";
import type { Database } from "./schema.ts";

// Keeps a statement well inside every database's limit on bound values.
const ROWS_PER_STATEMENT = 200;

function* chunks<T>(items: readonly T[] = []): Generator<T[]> {
  for (let start = 0; start < items.length; start += ROWS_PER_STATEMENT) {
    yield items.slice(start, start + ROWS_PER_STATEMENT);
  }
}

/** Call it inside a transaction. */
export async function applyCommit(db: Database, lease: Lease, commit: Commit, now: number): Promise<RunRow> {
  const { state, parameters, revision, status, end } = commit;
  if (revision) await saveRevision(db, revision);
  const row = await fence(db, lease, now, {
    state,
    status,
    parameters: parameters && JSON.stringify(parameters),
    run_user: commit.runUser,
    revision: revision?.hash,
    ...(end && ending(end, new Date(now).toISOString())),
  });
  const run = row.position;
  for (const addresses of chunks(commit.discard)) await discard(db, run, addresses);
  for (const entries of chunks(commit.entries)) {
    await db
      .insertInto("entries")
      .values(entries.map((entry) => toEntryRow(run, entry)))
      .onConflict((conflict) =>
        conflict.columns(["run", "sequence"]).doUpdateSet(({ ref }) => ({
          kind: ref("excluded.kind"),
          status: ref("excluded.status"),
          outputs: ref("excluded.outputs"),
          detail: ref("excluded.detail"),
        })),
      )
      .execute();
  }
  for (const lines of chunks(commit.logs)) {
    await db
      .insertInto("logs")
      .values(lines.map((line) => ({ run, ...line })))
      .execute();
  }
  if (commit.usage) await addUsage(db, row.id, commit.usage);
  for (const [name, sealed] of Object.entries(commit.keep ?? {})) await keep(db, row, name, sealed);
  return row;
}

const ending = (end: Commit["end"], ended_at: string): RunChanges => ({
  ...end,
  ...NO_LEASE,
  ended_at,
  unreviewed_end: sql`CASE WHEN origin IN (${sql.join(UNWATCHED_ORIGINS)}) THEN ${ended_at} END`,
});

export async function saveRevision(db: Database, revision: SealedRevision): Promise<void> {
  await db
    .insertInto("revisions")
    .values(revision)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

async function discard(db: Database, run: number, addresses: readonly string[]): Promise<void> {
  await sql`
    WITH RECURSIVE doomed (address) AS (
      SELECT address FROM entries WHERE run = ${run} AND address IN (${sql.join(addresses)})
      UNION ALL
      SELECT entries.address FROM doomed CROSS JOIN entries WHERE run = ${run} AND parent = doomed.address
    )
    DELETE FROM entries WHERE run = ${run} AND address IN (SELECT address FROM doomed)`.execute(db);
}

async function addUsage(db: Database, id: string, usage: Usage): Promise<void> {
  await sql`
    WITH RECURSIVE lineage (id, parent_id) AS (
      SELECT id, parent_id FROM runs WHERE id = ${id}
      UNION ALL
      SELECT runs.id, runs.parent_id FROM lineage JOIN runs ON runs.id = lineage.parent_id
    )
    UPDATE runs SET
      bytes_processed = bytes_processed + ${usage.bytesProcessed},
      bytes_billed = bytes_billed + ${usage.bytesBilled},
      cost = cost + ${usage.cost}
    WHERE id IN (SELECT id FROM lineage)`.execute(db);
}

async function keep(db: Database, run: RunRow, name: string, sealed: string): Promise<void> {
  const { environment, workflow, number: run_number } = run;
  await db
    .insertInto("kept_values")
    .values({ environment, workflow, name, sealed, run_number })
    .onConflict((conflict) =>
      conflict
        .columns(["environment", "workflow", "name"])
        .doUpdateSet({ sealed, run_number })
        .where("kept_values.run_number", "<=", run_number),
    )
    .execute();
}

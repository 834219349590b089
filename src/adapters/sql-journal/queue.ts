import { sql } from "kysely";
import { type Backfill, LIVE_STATUSES, type Run, UNSETTLED_STATUSES } from "../../model/run.ts";
import type { Clock } from "../../ports/clock.ts";
import { UNPINNED } from "../../ports/journal.ts";
import type { BackfillFilter, NewBackfill, Queue, QueuedRun } from "../../ports/queue.ts";
import { type RunRow, reap } from "./leases.ts";
import { nextNumber } from "./queries.ts";
import { toRun } from "./rows.ts";
import type { Database } from "./schema.ts";

export class SqlQueue implements Queue {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  enqueue(runs: readonly QueuedRun[]): Promise<QueuedRun[]> {
    return this.db.transaction().execute((db) => insertQueued(db, runs, this.clock.now()));
  }

  async nextRuns(backfillId?: string): Promise<Run[]> {
    const { rows: heads } = await sql<RunRow & { concurrency: number | null }>`
      SELECT runs.*, concurrency FROM runs LEFT JOIN backfills ON backfills.id = backfill_id
      WHERE runs.position IN (
        SELECT MIN(position) FROM runs WHERE status = 'queued' AND lease_token IS NULL
        GROUP BY workflow, environment, backfill_id
      )
      ORDER BY backfill_id IS NOT NULL, runs.position`.execute(this.db);
    if (heads.length === 0) return [];
    const held = await this.heldRuns();
    const taken = new Set(held.filter(({ status }) => status === "queued").map(lineOf));
    const underWay = (id: string): number =>
      held.filter((run) => run.backfillId === id && !run.parentId).length;
    return heads.flatMap(({ concurrency, ...row }) => {
      if (taken.has(lineOf(row)) || (backfillId && row.backfill_id !== backfillId)) return [];
      taken.add(lineOf(row));
      return row.backfill_id && underWay(row.backfill_id) >= (concurrency ?? 1) ? [] : toRun(row);
    });
  }

  async countWaiting(environment: string, workflow: string): Promise<number> {
    const { count } = await this.db
      .selectFrom("runs")
      .select(({ fn }) => fn.countAll<number>().as("count"))
      .where(waitingTicks(environment, workflow))
      .executeTakeFirstOrThrow();
    return Number(count);
  }

  async cancelWaiting(environment: string, workflow: string): Promise<void> {
    const chosen = waitingTicks(environment, workflow);
    await this.db.transaction().execute((db) => this.cancel(db, chosen, "Its schedule was switched off."));
  }

  async heldRuns(): Promise<Run[]> {
    await reap(this.db, this.clock.now());
    return (await this.db.selectFrom("runs").selectAll().where("lease_token", "is not", null).execute()).map(
      toRun,
    );
  }

  async adopt(runId: string): Promise<void> {
    await this.db.updateTable("runs").set({ adopted: 1 }).where("id", "=", runId).execute();
  }

  async adoptInterrupted(environment: string): Promise<void> {
    await this.db
      .updateTable("runs")
      .set({ adopted: 1 })
      .where("status", "=", "interrupted")
      .where("environment", "=", environment)
      .where("parent_id", "is", null)
      .execute();
  }

  async abandonedRuns(backfillId?: string): Promise<{ run: Run; cancelRequested: boolean }[]> {
    await reap(this.db, this.clock.now());
    const { rows } = await sql<RunRow>`
      SELECT * FROM runs AS stopped WHERE status = 'interrupted' AND (adopted = 1 OR parent_id IS NULL AND EXISTS (
        SELECT 1 FROM runs WHERE status = 'queued' AND workflow = stopped.workflow
        AND environment = stopped.environment AND adopted = 1
      ))
      ORDER BY position`.execute(this.db);
    return rows
      .filter((row) => !backfillId || row.backfill_id === backfillId)
      .map((row) => ({ run: toRun(row), cancelRequested: row.cancel_requested === 1 }));
  }

  createBackfill(backfill: NewBackfill, runs: readonly QueuedRun[], skipId?: number): Promise<void> {
    const { from, to, ...rest } = backfill;
    const now = this.clock.now();
    return this.db.transaction().execute(async (db) => {
      const created = await db
        .insertInto("backfills")
        .values({ ...rest, from_time: from, to_time: to, created_at: new Date(now).toISOString() })
        .onConflict((conflict) => conflict.doNothing())
        .returning("id")
        .executeTakeFirst();
      if (!created) return;
      await insertQueued(db, runs, now, created.id);
      if (skipId)
        await db.updateTable("skips").set({ backfill_id: created.id }).where("id", "=", skipId).execute();
    });
  }

  async listBackfills({ environment, workflow, idPrefix, limit }: BackfillFilter): Promise<Backfill[]> {
    await reap(this.db, this.clock.now());
    let query = this.db.selectFrom("backfills").selectAll().where("environment", "=", environment);
    if (workflow) query = query.where("workflow", "=", workflow);
    if (idPrefix) query = query.where("id", ">=", idPrefix).where("id", "<", `${idPrefix}z`);
    const rows = await query.orderBy("position", "desc").limit(limit).execute();
    return Promise.all(
      rows.map(async ({ position: _, from_time, to_time, created_at, cancelled, ...rest }) => ({
        ...rest,
        from: from_time,
        to: to_time,
        createdAt: created_at,
        cancelled: cancelled === 1,
        counts: await this.countRuns(rest.id),
      })),
    );
  }

  cancelBackfill(id: string): Promise<string[]> {
    return this.db.transaction().execute(async (db) => {
      await db.updateTable("backfills").set({ cancelled: 1 }).where("id", "=", id).execute();
      return this.cancel(db, sql`backfill_id = ${id} AND parent_id IS NULL`, "Its backfill was cancelled.");
    });
  }

  private async countRuns(backfillId: string): Promise<Backfill["counts"]> {
    const rows = await this.db
      .selectFrom("runs")
      .select(({ fn }) => ["status", fn.countAll<number>().as("count")])
      .where("backfill_id", "=", backfillId)
      .where("origin", "=", "backfill")
      .groupBy("status")
      .execute();
    return Object.fromEntries(rows.map(({ status, count }) => [status, Number(count)]));
  }

  /** Gives the IDs of the runs that could only be asked to stop. */
  private async cancel(db: Database, chosen: Condition, error: string): Promise<string[]> {
    const runs = db.updateTable("runs").where(chosen);
    await runs
      .set({ status: "cancelled", error, ended_at: new Date(this.clock.now()).toISOString() })
      .where("status", "=", "queued")
      .where("lease_token", "is", null)
      .execute();
    const asked = await runs
      .set({ cancel_requested: 1 })
      .where("status", "in", [...LIVE_STATUSES, ...UNSETTLED_STATUSES])
      .returning("id")
      .execute();
    return asked.map(({ id }) => id);
  }
}

type Condition = ReturnType<typeof sql<boolean>>;

const waitingTicks = (environment: string, workflow: string): Condition => sql`
  status = 'queued' AND workflow = ${workflow} AND environment = ${environment}
  AND origin = 'schedule' AND started_at IS NULL`;

const lineOf = ({ environment, workflow }: Pick<Run, "environment" | "workflow">): string =>
  `${environment}/${workflow}`;

/** Call it inside a transaction. Gives the runs that are new. */
export async function insertQueued(
  db: Database,
  runs: readonly QueuedRun[],
  now: number,
  backfillId?: string,
): Promise<QueuedRun[]> {
  const added: QueuedRun[] = [];
  for (const run of runs) {
    const { runUser, ...columns } = run;
    const { numInsertedOrUpdatedRows } = await db
      .insertInto("runs")
      .values({
        ...columns,
        run_user: runUser,
        number: nextNumber(run),
        root_id: run.id,
        backfill_id: backfillId,
        status: "queued",
        revision: UNPINNED,
        parameters: JSON.stringify(run.parameters ?? {}),
        created_at: new Date(now).toISOString(),
        adopted: 1,
      })
      .onConflict((conflict) => conflict.column("id").doNothing())
      .executeTakeFirstOrThrow();
    if (numInsertedOrUpdatedRows) added.push(run);
  }
  return added;
}

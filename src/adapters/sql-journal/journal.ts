import { type EntryStatus, LIVE_STATUSES, type LogLine, type Run, type RunStatus } from "../../model/run.ts";
import type { Clock } from "../../ports/clock.ts";
import type * as port from "../../ports/journal.ts";
import { admit } from "./admission.ts";
import { SqlApprovals } from "./approvals.ts";
import { applyCommit, saveRevision } from "./commit.ts";
import { SqlDebugSessions } from "./debug-sessions.ts";
import { newLease, reap, vouchFor } from "./leases.ts";
import { entriesOf, findRuns, nextNumber, positionOf } from "./queries.ts";
import { toRun, toStoredEntry } from "./rows.ts";
import type { Database } from "./schema.ts";

/** Every transaction opens with a write, so SQLite waits for the lock and never has to upgrade one. */
export class SqlJournal implements port.Journal {
  readonly approvals: SqlApprovals;
  readonly debugSessions: SqlDebugSessions;
  readonly vouchFor = vouchFor;

  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
    readonly close: () => Promise<void>,
  ) {
    this.approvals = new SqlApprovals(db);
    this.debugSessions = new SqlDebugSessions(db);
  }

  async createRun(run: port.NewRun): Promise<port.Lease> {
    const { id, environment, workflow, origin, state } = run;
    const now = this.clock.now();
    const lease = newLease(now);
    await this.db.transaction().execute(async (db) => {
      await saveRevision(db, run.revision);
      await db
        .insertInto("runs")
        .values({
          ...{ id, environment, workflow, origin, state, ...lease },
          number: nextNumber(run),
          run_user: run.runUser,
          backfill_id: run.backfillId,
          cause: run.cause,
          parent_id: run.parentId,
          root_id: run.rootId,
          status: "queued",
          revision: run.revision.hash,
          parameters: JSON.stringify(run.parameters),
          created_at: new Date(now).toISOString(),
        })
        .execute();
    });
    return { runId: id, token: lease.lease_token };
  }

  async acquire(runId: string, expected: RunStatus): Promise<port.Lease | undefined> {
    const lease = newLease(this.clock.now());
    const { numUpdatedRows } = await this.db
      .updateTable("runs")
      .set({ status: "queued", ended_at: null, error: null, cancel_requested: 0, ...lease })
      .where("id", "=", runId)
      .where("status", "=", expected)
      .where("lease_token", "is", null)
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0n ? { runId, token: lease.lease_token } : undefined;
  }

  async admit(lease: port.Lease, limit: number): Promise<port.Admission> {
    await reap(this.db, this.clock.now());
    return this.db.transaction().execute((db) => admit(db, lease, limit, this.clock.now()));
  }

  async commit(lease: port.Lease, commit: port.Commit): Promise<{ cancelRequested: boolean }> {
    const row = await this.db.transaction().execute((db) => applyCommit(db, lease, commit, this.clock.now()));
    return { cancelRequested: row.cancel_requested === 1 };
  }

  async requestCancel(runId: string): Promise<void> {
    await this.db
      .updateTable("runs")
      .set({ cancel_requested: 1 })
      .where("id", "=", runId)
      .where("status", "in", LIVE_STATUSES)
      .execute();
  }

  async getRun(id: string): Promise<port.StoredRun | undefined> {
    await reap(this.db, this.clock.now());
    const row = await this.db.selectFrom("runs").selectAll().where("id", "=", id).executeTakeFirst();
    return row && { run: toRun(row), state: row.state };
  }

  async listRuns(filter: port.RunFilter): Promise<Run[]> {
    await reap(this.db, this.clock.now());
    return findRuns(this.db, filter);
  }

  getRevision(hash: string): Promise<port.SealedRevision | undefined> {
    return this.db.selectFrom("revisions").selectAll().where("hash", "=", hash).executeTakeFirst();
  }

  async getEntry(runId: string, address: string): Promise<port.StoredEntry | undefined> {
    const row = await entriesOf(this.db, runId).selectAll().where("address", "=", address).executeTakeFirst();
    return row && toStoredEntry(row);
  }

  async listEntries(runId: string, filter: port.EntryFilter): Promise<port.StoredEntry[]> {
    const { parent, task, statuses, after = 0, limit } = filter;
    let query = entriesOf(this.db, runId)
      .selectAll()
      .where("sequence", ">", after)
      .orderBy("sequence")
      .limit(limit);
    if (parent !== undefined) query = query.where("parent", "=", parent);
    if (task) query = query.where("task", "=", task).where("kind", "!=", "item");
    if (statuses) query = query.where("status", "in", statuses);
    return (await query.execute()).map(toStoredEntry);
  }

  async countEntries(runId: string, parent: string): Promise<Partial<Record<EntryStatus, number>>> {
    const rows = await entriesOf(this.db, runId)
      .select(({ fn }) => ["status", fn.countAll<number>().as("count")])
      .where("parent", "=", parent)
      .groupBy("status")
      .execute();
    return Object.fromEntries(rows.map(({ status, count }) => [status, Number(count)]));
  }

  async lastSequence(runId: string): Promise<number> {
    const last = await entriesOf(this.db, runId)
      .select("sequence")
      .orderBy("sequence", "desc")
      .limit(1)
      .execute();
    return last[0]?.sequence ?? 0;
  }

  async workedAddresses(runId: string): Promise<string[]> {
    const rows = await entriesOf(this.db, runId)
      .select(({ fn }) => fn.min("address").as("address"))
      .where("kind", "=", "task")
      .where("status", "in", ["succeeded", "running"])
      .groupBy("task")
      .orderBy(({ fn }) => fn.min("sequence"))
      .execute();
    return rows.map(({ address }) => address);
  }

  listLogs(...[runId, filter]: Parameters<port.Journal["listLogs"]>): Promise<(LogLine & { id: number })[]> {
    const query = this.db
      .selectFrom("logs")
      .select(["id", "at", "level", "address", "message"])
      .where("run", "=", positionOf(this.db, runId))
      .where("id", ">", filter.after ?? 0)
      .orderBy("id")
      .limit(filter.limit);
    return (filter.address === undefined ? query : query.where("address", "=", filter.address)).execute();
  }

  keptValues(environment: string, workflow: string): Promise<port.KeptValue[]> {
    return this.db
      .selectFrom("kept_values")
      .select(["name", "sealed", "run_number as runNumber"])
      .where("environment", "=", environment)
      .where("workflow", "=", workflow)
      .orderBy("name")
      .execute();
  }

  async forgetKeptValues(environment: string, workflow: string, names: readonly string[]): Promise<void> {
    await this.db
      .deleteFrom("kept_values")
      .where("environment", "=", environment)
      .where("workflow", "=", workflow)
      .where("name", "in", names)
      .execute();
  }
}

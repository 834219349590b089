import type { Json } from "./value.ts";

export const RUN_STATUSES = [
  "queued",
  "running",
  "waiting",
  "succeeded",
  "failed",
  "cancelled",
  "interrupted",
  "needs_attention",
] as const;

export type RunStatus = (typeof RUN_STATUSES)[number];

/** Each follows a run's name in a sentence. */
export const STATUS_PHRASES: Readonly<Record<RunStatus, string>> = {
  queued: "is queued",
  running: "is running",
  waiting: "is waiting",
  succeeded: "succeeded",
  failed: "failed",
  cancelled: "was cancelled",
  interrupted: "is interrupted",
  needs_attention: "needs attention",
};

/** Some process is driving the run, or it waits in the queue for one. */
export const LIVE_STATUSES: readonly RunStatus[] = ["queued", "running", "waiting"];

/** The run stopped at an unknown point, so starting afresh could repeat its writes. */
export const UNSETTLED_STATUSES: readonly RunStatus[] = ["interrupted", "needs_attention"];

/** The run can still be cancelled. */
export const UNFINISHED_STATUSES: readonly RunStatus[] = [...LIVE_STATUSES, ...UNSETTLED_STATUSES];

/** The run will move with nobody's help, since workers take up those that were interrupted. */
export const UNDER_WAY_STATUSES: readonly RunStatus[] = [...LIVE_STATUSES, "interrupted"];

/** `api` is a remote call with an idempotency key, and `task` is one task run alone. */
export const RUN_ORIGINS = [
  "manual",
  "debugger",
  "task",
  "parent",
  "schedule",
  "backfill",
  "trigger",
  "api",
] as const;

export type RunOrigin = (typeof RUN_ORIGINS)[number];

/** Nobody watches such a run, so its ending may raise an alert. */
export const UNWATCHED_ORIGINS: readonly RunOrigin[] = ["schedule", "trigger", "api"];

/** For so long, a run that is resumed can count on a temporary table, which lasts a day longer. */
export const RESUMABLE_DAYS = 7;

export interface Usage {
  readonly bytesProcessed: number;
  readonly bytesBilled: number;
  /** An estimate in US dollars, at the environment's price when the job ran. */
  readonly cost: number;
}

export const NO_USAGE: Usage = { bytesProcessed: 0, bytesBilled: 0, cost: 0 };

export const addUsage = (a: Usage, b: Usage): Usage => ({
  bytesProcessed: a.bytesProcessed + b.bytesProcessed,
  bytesBilled: a.bytesBilled + b.bytesBilled,
  cost: a.cost + b.cost,
});

/** Times are ISO 8601. Usage includes the run's children. */
export interface Run extends Usage {
  readonly id: string;
  readonly workflow: string;
  readonly status: RunStatus;
  readonly environment: string;
  /** Counts the runs of one workflow in one environment: `var_runId`. */
  readonly number: number;
  readonly origin: RunOrigin;
  /** Whose rights it has. Null where nobody signs in, and for a command that opens the journal itself. */
  readonly runUser: string | null;
  /** Of a scheduled or backfilled run. */
  readonly tick: string | null;
  /** In which to show its tick. */
  readonly timezone: string | null;
  /** The trigger and the event that started it, or the task that runs alone and whose values it has. */
  readonly cause: string | null;
  /** Also on the children of a backfill's runs. */
  readonly backfillId: string | null;
  readonly parentId: string | null;
  /** The run at the top of the family; its own ID where it has no parent. */
  readonly rootId: string;
  readonly revision: string;
  /** As the run started with them, secrets masked. */
  readonly parameters: Readonly<Record<string, Json>>;
  readonly createdAt: string;
  readonly startedAt: string | null;
  readonly endedAt: string | null;
  readonly error: string | null;
}

/** Why ticks started no run: no server was up, the schedule was off, or too many of its runs were queued. */
export const SKIP_REASONS = ["downtime", "paused", "backlog"] as const;

export type SkipReason = (typeof SKIP_REASONS)[number];

/** One run for each tick from one time up to, not including, another. */
export interface Backfill {
  readonly id: string;
  readonly workflow: string;
  readonly environment: string;
  readonly from: string;
  readonly to: string;
  readonly timezone: string;
  readonly concurrency: number;
  readonly createdAt: string;
  readonly cancelled: boolean;
  /** Its runs, by status. */
  readonly counts: Partial<Record<RunStatus, number>>;
}

export const countRuns = ({ counts }: Backfill, statuses: readonly RunStatus[] = RUN_STATUSES): number =>
  statuses.reduce((sum, status) => sum + (counts[status] ?? 0), 0);

/** `12 succeeded, 1 failed, 17 queued`. */
export const describeProgress = ({ counts }: Backfill): string =>
  (
    [
      "succeeded",
      "failed",
      "needs_attention",
      "cancelled",
      "interrupted",
      "running",
      "waiting",
      "queued",
    ] as const
  )
    .flatMap((status) =>
      counts[status] ? `${counts[status]} ${status.replace("needs_", "in need of ")}` : [],
    )
    .join(", ");

/** Some of its runs will still move with nobody's help. */
export const isUnderWay = (backfill: Backfill): boolean => countRuns(backfill, UNDER_WAY_STATUSES) > 0;

/** What a `flow.approve` task asks. */
export interface Approval {
  readonly id: string;
  readonly runId: string;
  readonly rootId: string;
  readonly workflow: string;
  readonly address: string;
  readonly message: string;
  /** Empty where anyone may decide. */
  readonly approvers: readonly string[];
  readonly askedAt: string;
  readonly expiresAt: string | null;
  readonly decision?: Decision;
}

export interface Decision {
  readonly approved: boolean;
  readonly by: string;
  readonly comment?: string;
}

/** `ignored` is a failure that `on_error` let pass. An entry stays `running` when its process dies. */
export type EntryStatus = "running" | "succeeded" | "failed" | "ignored" | "cancelled";

/** Something that a task wrote or sent, for a person to find. */
export interface Output {
  readonly kind: "table" | "view" | "temporary table" | "file" | "mail";
  readonly name: string;
  readonly rows?: number;
  readonly bytes?: number;
}

/** One visit to a task, or one item of a loop. */
export interface Entry {
  /** Such as `for_each_month[2]/get_data_for_month`, with `#3` after a task on its third visit. */
  readonly address: string;
  /** The enclosing entry's address; empty at the top. */
  readonly parent: string;
  /** Orders a run's entries by when they began. */
  readonly sequence: number;
  readonly kind: "task" | "group" | "item";
  readonly task: string;
  readonly function: string;
  readonly status: EntryStatus;
  readonly attempt: number;
  /** With every value inserted and secrets masked: `args.sql` is the SQL as sent. */
  readonly args?: Readonly<Record<string, Json>>;
  readonly job?: { readonly id: string; readonly location: string };
  readonly childRunId?: string;
  readonly startedAt: string;
  readonly endedAt?: string;
  readonly error?: string;
  /** It stopped after doing part of its work, so it is not repeated unasked. */
  readonly partial?: boolean;
  readonly rows?: number;
  /** For a Python task that another feeds, the entry stands for this many batches. */
  readonly batches?: number;
  readonly usage?: Usage;
  readonly outputs?: readonly Output[];
  /** The parameters that it set, secrets masked. */
  readonly assigned?: Readonly<Record<string, Json>>;
}

export interface LogLine {
  readonly at: string;
  readonly level: "info" | "warning" | "error";
  /** Empty for a line about the run as a whole. */
  readonly address: string;
  readonly message: string;
}

/** What a run tells whoever is watching it, as it happens. */
export type RunEvent = { readonly run: Run } & (
  | { readonly type: "status" }
  | { readonly type: "entry"; readonly entry: Entry; readonly replayed: boolean }
  | { readonly type: "log"; readonly line: LogLine }
  /** What Python printed. It is in the log too. */
  | { readonly type: "output"; readonly stream: "stdout" | "stderr"; readonly text: string }
);

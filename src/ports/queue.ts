import type { Backfill, Run } from "../model/run.ts";

/** A run that no process holds yet. It takes the workflow's files as they stand when it leaves the queue. */
export type QueuedRun = Pick<Run, "id" | "workflow" | "environment" | "origin"> &
  Partial<Pick<Run, "parameters" | "runUser" | "tick" | "timezone" | "cause">> & {
    /** Sealed. */
    readonly state: string;
  };

export type NewBackfill = Omit<Backfill, "createdAt" | "cancelled" | "counts">;

/** The runs that workers start, and go on with after a crash, without being asked. */
export interface Queue {
  /** Gives those that are new. A run whose ID is taken is left out. */
  enqueue(runs: readonly QueuedRun[]): Promise<QueuedRun[]>;
  /**
   * For each workflow that has no run waiting for a slot already, the next that should. A backfill's runs go
   * last, and only as its concurrency allows.
   */
  nextRuns(backfillId?: string): Promise<Run[]>;
  /** Of those that a schedule started. */
  countWaiting(environment: string, workflow: string): Promise<number>;
  cancelWaiting(environment: string, workflow: string): Promise<void>;
  /** The runs that some process is driving. */
  heldRuns(): Promise<Run[]>;

  /** From now on, workers go on with the run if it is interrupted. */
  adopt(runId: string): Promise<void>;
  adoptInterrupted(environment: string): Promise<void>;
  /** The interrupted runs that are adopted, or that stand in the way of one that is. Oldest first. */
  abandonedRuns(backfillId?: string): Promise<{ readonly run: Run; readonly cancelRequested: boolean }[]>;

  /** All or nothing. Does nothing if the ID is taken. `skipId` names the skipped ticks that it makes up for. */
  createBackfill(backfill: NewBackfill, runs: readonly QueuedRun[], skipId?: number): Promise<void>;
  /** Newest first. */
  listBackfills(filter: BackfillFilter): Promise<Backfill[]>;
  /** Cancels its runs that nobody holds, and asks the rest to stop. Gives the IDs of those. */
  cancelBackfill(id: string): Promise<string[]>;
}

export interface BackfillFilter {
  readonly environment: string;
  readonly workflow?: string;
  readonly idPrefix?: string;
  readonly limit: number;
}

import type { Run } from "../model/run.ts";

/** An alert on its way to one channel. */
export interface PendingAlert {
  readonly id: string;
  /** Sealed. */
  readonly alert: string;
  /** The one in hand included. */
  readonly tries: number;
}

/** Alerts wait here until they are delivered, so neither a crash nor a mail server's outage loses one. */
export interface AlertOutbox {
  /** The runs that nobody watched, and whose endings have not been looked at. Oldest first. */
  unreviewedRuns(limit: number): Promise<Run[]>;
  /** Resolves to false, and does nothing, if a rival has marked it or the run has since gone on. */
  markReviewed(run: Run): Promise<boolean>;
  /** Resolves to false, and does nothing, if the ID is known. */
  add(id: string, alert: string): Promise<boolean>;
  /** Takes the oldest that is due, and keeps rivals from it for a while. */
  claim(forMs: number): Promise<PendingAlert | undefined>;
  countPending(): Promise<number>;
  /** With no delay, it is never tried again. */
  release(id: string, retryInMs?: number): Promise<void>;
}

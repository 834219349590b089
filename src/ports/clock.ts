export interface Clock {
  /** Unix milliseconds. */
  now(): number;
  /** Rejects with the signal's reason when it aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** Only of a clock that outruns real time. It rings if a sleep would pass `ms` from now, and gives what cancels it. */
  alarm?(ms: number, ring: () => void): () => void;
}

import type { Value } from "./value.ts";

export const DEFAULT_ENVIRONMENT = "local";

export interface BigQuerySettings {
  /** The project that runs and pays for jobs. */
  readonly project: string;
  readonly location: string;
  readonly impersonate?: string;
  /** An emulator, which gets no credentials. */
  readonly endpoint?: string;
  /** For each query. */
  readonly maximumBytesBilled?: number;
  /** For a run with its children. */
  readonly maximumBytesBilledPerRun?: number;
  /** US dollars, for estimates. */
  readonly pricePerTib: number;
}

/** Where workflows run. */
export interface Environment {
  readonly name: string;
  /** The project of a table name that gives none, before `names` apply. */
  readonly project: string;
  /** Absent where DuckDB and folders stand in for Google Cloud. */
  readonly bigquery?: BigQuerySettings;
  /** Of runs with no parent, on all workers together. */
  readonly maxConcurrentRuns?: number;
  /** Override workflows' defaults. */
  readonly parameters: ReadonlyMap<string, Value>;
  /** From a project, a `dataset`, a `project:dataset` or a `gs://bucket` to another of its kind. */
  readonly names: ReadonlyMap<string, string>;
}

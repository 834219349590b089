import type { Place, Problem } from "../../model/problem.ts";

export const EFFECT_KINDS = [
  "table",
  "view",
  "temporary table",
  "dataset",
  "routine",
  "file",
  "remote file",
  "mail",
  "http",
] as const;

/** `write` creates or replaces, where it is not known which. `change` is UPDATE, DELETE, MERGE or ALTER. */
export const EFFECT_ACTIONS = [
  "read",
  "create",
  "append",
  "replace",
  "write",
  "change",
  "delete",
  "send",
] as const;

export const OCCASIONS = ["always", "maybe", "on failure"] as const;

/** When a task runs, as long as none before it fails. */
export type Occasion = (typeof OCCASIONS)[number];

export interface Effect {
  readonly kind: (typeof EFFECT_KINDS)[number];
  readonly action: (typeof EFFECT_ACTIONS)[number];
  /** `project:dataset.table`, a URI, a mail's recipients, or a method and a URL. */
  readonly name: string;
  readonly partition?: string;
  /** The name holds a value that only a run gives, which reads as `<var_x>`. */
  readonly inexact?: boolean;
}

/** Null where only a run can tell. */
export interface Estimate {
  readonly bytesProcessed: number | null;
  /** US dollars. */
  readonly cost: number | null;
}

export interface PlannedTask {
  readonly address: string;
  readonly workflow: string;
  readonly task: string;
  readonly function: string;
  readonly at: Place;
  readonly depth: number;
  readonly occasion: Occasion;
  readonly sql?: string;
  readonly estimate?: Estimate;
  readonly effects: readonly Effect[];
  /** What would fail. */
  readonly warnings: readonly Problem[];
  /** What it decides or sets, and what only a run can tell. */
  readonly notes: readonly string[];
}

/** What a run would do if it started now. */
export interface RunPlan {
  readonly workflow: string;
  readonly environment: string;
  readonly tasks: readonly PlannedTask[];
  /** Each once, without temporary tables and what happens only on failure. */
  readonly effects: readonly Effect[];
  readonly warnings: readonly Problem[];
  /** Of the queries that could be estimated. */
  readonly bytesProcessed: number;
  /** US dollars. Absent where queries are free. */
  readonly cost?: number;
  /** How many queries could not be estimated. */
  readonly unestimated: number;
}

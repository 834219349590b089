import type { Schema } from "../../../model/data-type.ts";
import type { ParameterType } from "../../../model/parameter.ts";
import type { Problem } from "../../../model/problem.ts";
import type { Run } from "../../../model/run.ts";
import type { Json } from "../../../model/value.ts";
import type { AccessView } from "../../access/views.ts";

export interface WorkflowSummary {
  readonly name: string;
  readonly file: string;
  readonly description?: string;
  readonly taskCount: number;
  readonly schedule?: string;
  readonly timezone?: string;
  readonly problemCount: number;
  readonly archived: boolean;
  readonly access: AccessView;
  readonly updatedAt: string;
  readonly lastRun?: Run;
}

export interface WorkflowDocument {
  readonly name: string;
  readonly file: string;
  /** A secret's value reads `"********"`. Left as it is, a save keeps the stored value. */
  readonly text: string;
  /** Names this state of the file. A save must give the one that it started from. */
  readonly version: string;
  readonly archived: boolean;
  readonly access: AccessView;
  readonly problems: readonly Problem[];
  /** As declared, with the environment's overrides and kept values. */
  readonly parameters: readonly ParameterHint[];
}

/** Text that is not saved. */
export interface Draft {
  readonly text: string;
  /** The workflow that it would replace. */
  readonly replaces?: string;
  /** The workflow that it was copied from, whose secrets it keeps. */
  readonly copyOf?: string;
}

export interface Sample {
  readonly name: string;
  readonly description?: string;
  readonly text: string;
}

export interface RevisionSummary {
  /** Counts from 1. */
  readonly id: string;
  readonly savedAt: string;
  /** `disk` is a state that the studio found there. */
  readonly source: "studio" | "push" | "disk";
  /** The account that saved or pushed it, on a server where people sign in. */
  readonly by?: string;
}

export interface RevisionDetail extends RevisionSummary {
  readonly text: string;
  /** Unified. */
  readonly diff: string;
}

export interface ParameterHint {
  readonly name: string;
  /** `task` is a name such as `var_TASK_output`. */
  readonly origin: "declared" | "built-in" | "task";
  readonly type?: ParameterType;
  readonly description?: string;
  /** What it would be in a run started now. Absent for a secret, and where only a run can tell. */
  readonly value?: Json;
  /** A record's, where they are known. */
  readonly fields?: readonly string[];
  readonly choices?: readonly string[];
  readonly required?: boolean;
}

export type Validation =
  /** The bytes are absent where it reads a table that is yet to be built. */
  | { readonly status: "valid"; readonly bytesProcessed?: number; readonly schema: Schema }
  /** `position` is within the task's SQL as typed, and a problem's line within the file. */
  | { readonly status: "invalid"; readonly problems: readonly (Problem & { readonly position?: Position })[] }
  /** It needs what only a run can give. */
  | { readonly status: "unknown"; readonly reason: string };

/** The file as it now stands, and a unified diff from it to the text that was refused. */
export interface SaveConflict {
  readonly text: string;
  readonly version: string;
  readonly diff: string;
}

export interface Position {
  readonly line: number;
  readonly column: number;
}

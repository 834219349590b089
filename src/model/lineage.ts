export const NODE_KINDS = [
  "table",
  "view",
  "temporary table",
  "file",
  "remote file",
  "mail",
  "http",
  "parameter",
  "task",
] as const;

/** Something that holds data. A task is one only where it reads nothing or writes nothing. */
export interface LineageNode {
  /** For a table or a file, its full name. A `*` stands for what differs from run to run. */
  readonly id: string;
  readonly kind: (typeof NODE_KINDS)[number];
  readonly name: string;
  /** Its dataset, bucket or workflow. */
  readonly within: string;
  /** Absent where they are not known. */
  readonly columns?: readonly string[];
}

/**
 * How a column is used, from the closest tie to the loosest. It gives a `value`; it picks, joins, groups or orders
 * `rows`; it is `inserted` into a task as a parameter; its use is `unknown`; it is `written` in a table
 * that must have it; or it is only `named`.
 */
export const USES = ["value", "rows", "inserted", "unknown", "written", "named"] as const;

export type Use = (typeof USES)[number];

/** The task fails without the column, and passes on nothing of it. */
export const isDeadEnd = (use: Use): boolean => use === "written" || use === "named";

/** An end with no column is the node's rows. */
export interface ColumnLink {
  readonly from?: string;
  readonly to?: string;
  readonly use: Use;
  /** Between this link and the column that was asked about lies one that passes on no value. */
  readonly indirect?: boolean;
}

export interface TaskPlace {
  readonly workflow: string;
  readonly task: string;
  readonly file: string;
  readonly line: number;
}

export interface LineageEdge {
  readonly from: string;
  readonly to: string;
  /** A `view` is one that no workflow defines. With `same`, the two names may be one in a run. */
  readonly kind: "task" | "view" | "same";
  readonly by?: TaskPlace;
  /** The workflows that call the task's own with these names. */
  readonly callers: readonly string[];
  readonly links: readonly ColumnLink[];
  /** Why there may be more links than these. */
  readonly unknown?: string;
}

/** An edge on the way from what was asked about, with only the links that lead there. */
export interface Hop extends LineageEdge {
  /** From 1. A workflow's own edges have 0. */
  readonly distance: number;
}

/** A task, or with no `task` a whole workflow, that may read and write more than is shown. */
export interface Untraced {
  readonly workflow: string;
  readonly task?: string;
  readonly reason: string;
}

/** Either a node, perhaps with one of its columns, or a workflow. */
export interface LineageFocus {
  readonly node?: string;
  readonly column?: string;
  readonly workflow?: string;
}

export interface Lineage {
  readonly focus: LineageFocus;
  /** Nearest first. */
  readonly nodes: readonly LineageNode[];
  /** Of a workflow: its own edges. */
  readonly own: readonly Hop[];
  readonly fedBy: readonly Hop[];
  readonly breaks: readonly Hop[];
  readonly untraced: readonly Untraced[];
}

export interface LineageMatch {
  readonly node: Omit<LineageNode, "columns">;
  readonly column?: string;
}

export interface LineageSearch {
  /** The best first. */
  readonly matches: readonly LineageMatch[];
  readonly total: number;
  readonly untraced: readonly Untraced[];
}

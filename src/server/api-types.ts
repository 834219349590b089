import type { AccessRoutes } from "../app/access/views.ts";
import type { RemoteRoutes } from "../app/remotes/views.ts";
import type {
  ObjectPage,
  ObjectPreview,
  QueryOutcome,
  RowPage,
  TableDetail,
  TableListing,
} from "../app/studio/views/data.ts";
import type { Forms } from "../app/studio/views/forms.ts";
import type { ProjectInfo } from "../app/studio/views/project.ts";
import type {
  EntryNode,
  EntryQuery,
  LogQuery,
  NumberedLogLine,
  ResumeRequest,
  RunDetail,
  RunGrid,
  RunQuery,
  RunRequest,
  RunSummary,
} from "../app/studio/views/runs.ts";
import type {
  ConnectionFields,
  ConnectionView,
  VariableFields,
  VariableView,
} from "../app/studio/views/settings.ts";
import type {
  Draft,
  ParameterHint,
  Position,
  RevisionDetail,
  RevisionSummary,
  Sample,
  SaveConflict,
  Validation,
  WorkflowDocument,
  WorkflowSummary,
} from "../app/studio/views/workflows.ts";
import type {
  BackfillPreview,
  BackfillRequest,
  DecisionRequest,
  ScheduleDetail,
  ScheduleSummary,
  TickPreview,
  TickQuery,
} from "../app/unattended/views.ts";
import type { Schema } from "../model/data-type.ts";
import type { LineageRoutes } from "../model/lineage.ts";
import type { Problem } from "../model/problem.ts";
import type { Approval, Backfill, Output, Run } from "../model/run.ts";
import type { DatasetName, TableName } from "../model/table-name.ts";
import type { AccountRoutes } from "./account-types.ts";
import type { DebuggingRoutes } from "./debugging-types.ts";
import type { RehearsalRoutes } from "./rehearsal-types.ts";

export type * from "../app/access/views.ts";
export type * from "../app/accounts/views.ts";
export type * from "../app/studio/views/data.ts";
export type * from "../app/studio/views/forms.ts";
export type * from "../app/studio/views/project.ts";
export type * from "../app/studio/views/runs.ts";
export type * from "../app/studio/views/settings.ts";
export type * from "../app/studio/views/workflows.ts";
export type * from "../app/unattended/views.ts";

// What the HTTP API takes and gives. docs/api.md describes it, and /api/openapi.json is its formal description.

/**
 * Every route that speaks JSON. Each also takes `?env=NAME`. A `{name}` is one path segment, percent-encoded.
 * Any other status than 2xx carries an `ApiError`.
 */
export interface Routes
  extends AccessRoutes,
    LineageRoutes,
    RemoteRoutes,
    AccountRoutes,
    DebuggingRoutes,
    RehearsalRoutes {
  "GET /api/project": { reply: ProjectInfo };
  "GET /api/forms": { reply: Forms };

  "GET /api/workflows": { query: { search?: string; archived?: boolean }; reply: WorkflowSummary[] };
  "POST /api/workflows": { body: Draft; reply: WorkflowDocument };
  "GET /api/workflows/{name}": { reply: WorkflowDocument };
  /** A changed `name:` renames the workflow. */
  "PUT /api/workflows/{name}": { body: { text: string; version: string }; reply: WorkflowDocument };
  "DELETE /api/workflows/{name}": { reply: { name: string } };
  "POST /api/workflows/{name}/copy": { body: { name: string }; reply: WorkflowDocument };
  "PUT /api/workflows/{name}/archived": { body: { archived: boolean }; reply: WorkflowDocument };
  /** Newest first. */
  "GET /api/workflows/{name}/revisions": { reply: RevisionSummary[] };
  /** `against` is another revision's ID; by default, the one before. */
  "GET /api/workflows/{name}/revisions/{id}": { query: { against?: string }; reply: RevisionDetail };
  "POST /api/workflows/{name}/revisions/{id}/restore": { body: { version: string }; reply: WorkflowDocument };
  "GET /api/workflows/{name}/grid": { query: { limit?: number }; reply: RunGrid };
  "GET /api/samples": { reply: Sample[] };

  "POST /api/drafts/check": { body: Draft; reply: { problems: Problem[] } };
  /** What `<var_...>` can name in a task, or else anywhere. */
  "POST /api/drafts/parameters": { body: Draft & { task?: string }; reply: ParameterHint[] };
  "POST /api/drafts/validate": { body: Draft & { task: string }; reply: Validation };

  /** Newest first. `status` is a list with commas, `parent` is a run's ID or `none`, `before` a run's ID. */
  "GET /api/runs": { query: RunQuery; reply: RunSummary[] };
  /** Answers as soon as the run is recorded. */
  "POST /api/runs": { body: RunRequest; reply: Run };
  "GET /api/runs/{id}": { reply: RunDetail };
  "GET /api/runs/{id}/entries": { query: EntryQuery; reply: EntryNode[] };
  "GET /api/runs/{id}/entry": { query: { address: string }; reply: EntryNode };
  "GET /api/runs/{id}/outputs": { reply: Output[] };
  "GET /api/runs/{id}/logs": { query: LogQuery; reply: NumberedLogLine[] };
  /** Answers once the run has stopped. */
  "POST /api/runs/{id}/cancel": { reply: Run };
  "POST /api/runs/{id}/resume": { body: ResumeRequest; reply: Run };
  /** Those that are open. `run` asks for those that one run waits for. */
  "GET /api/approvals": { query: { run?: string }; reply: Approval[] };
  "POST /api/runs/{id}/decision": { body: DecisionRequest; reply: Approval };

  "GET /api/ticks": { query: TickQuery; reply: TickPreview };
  "GET /api/schedules": { reply: ScheduleSummary[] };
  "GET /api/schedules/{name}": { reply: ScheduleDetail };
  "PUT /api/schedules/{name}": { body: { on: boolean }; reply: ScheduleDetail };
  "POST /api/schedules/{name}/skipped/{id}/backfill": { reply: Backfill };
  /** `renew` makes a new key, and the old one stops working. */
  "POST /api/schedules/{name}/triggers/{trigger}/key": { body: { renew?: boolean }; reply: { key: string } };
  "POST /api/backfill-previews": { body: BackfillRequest; reply: BackfillPreview };
  /** Newest first. */
  "GET /api/backfills": { query: { workflow?: string }; reply: Backfill[] };
  "POST /api/backfills": { body: BackfillRequest; reply: Backfill };
  "GET /api/backfills/{id}": { reply: Backfill };
  /** Answers once its runs have stopped. */
  "POST /api/backfills/{id}/cancel": { reply: Backfill };

  /** The default project comes first. */
  "GET /api/projects": { reply: string[] };
  "GET /api/datasets": { query: { project?: string }; reply: DatasetName[] };
  "POST /api/datasets": { body: { name: string }; reply: DatasetName };
  "DELETE /api/datasets/{name}": { query: { withTables?: boolean }; reply: DatasetName };
  /** With no dataset, every local table, or those of the default project on BigQuery. */
  "GET /api/tables": { query: { dataset?: string }; reply: TableListing[] };
  "GET /api/tables/{name}": { reply: TableDetail };
  "GET /api/tables/{name}/rows": { query: { offset?: number; limit?: number }; reply: RowPage };
  "DELETE /api/tables/{name}": { reply: TableName };
  "POST /api/queries": { body: { sql: string; limit?: number }; reply: QueryOutcome };
  "POST /api/queries/validate": { body: { sql: string }; reply: { bytesProcessed: number; schema: Schema } };

  "GET /api/buckets": { reply: string[] };
  "POST /api/buckets": { body: { name: string }; reply: { name: string } };
  "DELETE /api/buckets/{name}": { reply: { name: string } };
  "GET /api/objects": { query: { prefix: string; after?: string }; reply: ObjectPage };
  "GET /api/objects/preview": { query: { uri: string }; reply: ObjectPreview };
  "DELETE /api/objects": { query: { uri: string }; reply: { uri: string } };

  /** What workflows name, and nobody has set. */
  "GET /api/unset": { reply: { variables: readonly string[]; connections: readonly string[] } };
  "GET /api/variables": { reply: VariableView[] };
  /** `notice` says why the contents could not be checked against their type. */
  "PUT /api/variables/{id}": { body: VariableFields; reply: VariableView & { notice?: string } };
  "DELETE /api/variables/{id}": { reply: { id: string } };
  "GET /api/connections": { reply: ConnectionView[] };
  "PUT /api/connections/{id}": { body: ConnectionFields; reply: ConnectionView };
  "DELETE /api/connections/{id}": { reply: { id: string } };
  /** The types with a built-in hook, each with the keys of `extra` that it reads. */
  "GET /api/connection-types": { reply: Readonly<Record<string, readonly string[]>> };
}

/** Those that take or give a file, a stream or a document of another standard. */
export type RawRoute =
  | "GET /api/events"
  | "GET /api/openapi.json"
  | "GET /metrics"
  | "GET /api/tables/{name}/csv"
  | "POST /api/tables/{name}/upload"
  | "GET /api/objects/content"
  | "PUT /api/objects/content";

export type Route = keyof Routes | RawRoute;

export interface ApiError {
  readonly error: string;
  readonly remedy?: string;
  /** With 422: all that is wrong with a workflow or with squall.yml. */
  readonly problems?: readonly Problem[];
  /** With 409 from a save. */
  readonly conflict?: SaveConflict;
  /** In the SQL that was sent, counted from 1. */
  readonly position?: Position;
}

import { addAccessRoutes } from "./routes/access.ts";
import { addAccountRoutes } from "./routes/accounts.ts";
import { addApprovalRoutes } from "./routes/approvals.ts";
import { addBackfillRoutes } from "./routes/backfills.ts";
import { addDebuggingRoutes } from "./routes/debugging.ts";
import { addDraftRoutes } from "./routes/drafts.ts";
import { addLineageRoutes } from "./routes/lineage.ts";
import { addMetricsRoute } from "./routes/monitoring.ts";
import { addObjectRoutes } from "./routes/objects.ts";
import { addProjectRoutes } from "./routes/project.ts";
import { addRehearsalRoutes } from "./routes/rehearsals.ts";
import { addRemoteRoutes } from "./routes/remotes.ts";
import { addRunRoutes } from "./routes/runs.ts";
import { addScheduleRoutes } from "./routes/schedules.ts";
import { addSessionRoutes } from "./routes/session.ts";
import { addSettingRoutes } from "./routes/settings.ts";
import { addTableRoutes } from "./routes/tables.ts";
import { addTokenRoutes } from "./routes/tokens.ts";
import { addWorkflowRoutes } from "./routes/workflows.ts";

export const ROUTES = [
  addProjectRoutes,
  addWorkflowRoutes,
  addDraftRoutes,
  addRehearsalRoutes,
  addRunRoutes,
  addDebuggingRoutes,
  addApprovalRoutes,
  addScheduleRoutes,
  addBackfillRoutes,
  addMetricsRoute,
  addTableRoutes,
  addObjectRoutes,
  addLineageRoutes,
  addSettingRoutes,
  addRemoteRoutes,
  addAccessRoutes,
  addSessionRoutes,
  addTokenRoutes,
  addAccountRoutes,
];

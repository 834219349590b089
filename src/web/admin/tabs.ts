import type { ComponentType } from "react";
import { AuditTab } from "./audit-tab.tsx";
import { PeopleTab } from "./people-tab.tsx";
import { ResourcesTab } from "./resources-tab.tsx";
import { WorkflowsTab } from "./workflows-tab.tsx";

interface AdminTab {
  /** Under /admin. Paths below it are the tab's own. */
  readonly path: string;
  readonly label: string;
  readonly Content: ComponentType;
}

export const ADMIN_TABS: readonly AdminTab[] = [
  { path: "people", label: "People", Content: PeopleTab },
  { path: "workflows", label: "Workflows", Content: WorkflowsTab },
  { path: "resources", label: "Resources", Content: ResourcesTab },
  { path: "audit", label: "Audit log", Content: AuditTab },
];

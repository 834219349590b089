import type {
  AccessView,
  Administration,
  AdministrationResult,
  AuditQuery,
  Colleague,
  ResourceView,
  Sharing,
} from "../../app/access/views.ts";
import type { AuditEntry } from "../../model/access.ts";

export interface AccessRoutes {
  /** The accounts that a workflow can be shared with. */
  "GET /api/colleagues": { reply: Colleague[] };
  "PUT /api/workflows/{name}/sharing": { body: Sharing; reply: AccessView };
  "POST /api/admin/workflows": { body: Administration; reply: AdministrationResult };
  /** Those of all environments. */
  "GET /api/admin/resources": { reply: ResourceView[] };
  "PUT /api/admin/resources": { body: ResourceView; reply: ResourceView };
  "GET /api/admin/private-hosts": { reply: readonly string[] };
  "PUT /api/admin/private-hosts": { body: { hosts: readonly string[] }; reply: readonly string[] };
  /** Newest first. */
  "GET /api/admin/audit": { query: AuditQuery; reply: AuditEntry[] };
}

import type { Forms } from "../../app/studio/views/forms.ts";
import type { ProjectInfo } from "../../app/studio/views/project.ts";

export interface ProjectRoutes {
  "GET /api/project": { reply: ProjectInfo };
  "GET /api/forms": { reply: Forms };
}

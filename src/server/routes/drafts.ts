import { z } from "@hono/zod-openapi";
import { sightOf } from "../../app/rehearsal/sight.ts";
import { parameterHints } from "../../app/studio/parameter-hints.ts";
import { validateTask } from "../../app/studio/validate.ts";
import type { Api } from "../api.ts";
import { problem } from "../schemas/common.ts";
import { draft, parameterHint, validation } from "../schemas/workflows.ts";

export function addDraftRoutes(api: Api): void {
  api.json(
    "POST /api/drafts/check",
    {
      summary: "List the problems of unsaved text",
      body: draft,
      reply: z.object({ problems: z.array(problem) }),
    },
    ({ studio, body }) => ({ problems: [...studio.workflows().compile(body).problems] }),
  );
  api.json(
    "POST /api/drafts/parameters",
    {
      summary: "List what a reference can name, with the value that it would have",
      body: draft.extend({ task: z.string().optional() }),
      reply: z.array(parameterHint),
    },
    ({ studio, workspace, body, pass }) =>
      parameterHints(studio.workflows(), workspace(), body, sightOf(pass, workspace()), body.task),
  );
  api.json(
    "POST /api/drafts/validate",
    {
      summary: "Validate one query of unsaved text",
      body: draft.extend({ task: z.string() }),
      reply: validation,
    },
    ({ studio, workspace, body, pass }) =>
      validateTask(studio.workflows(), workspace(), body, body.task, sightOf(pass, workspace())),
  );
}

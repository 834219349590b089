import { z } from "@hono/zod-openapi";
import { sightOf } from "../../app/rehearsal/sight.ts";
import { checkDraftQueries, planDraft } from "../../app/studio/draft-rehearsals.ts";
import type { Api } from "../api.ts";
import { queryReport, runPlan } from "../schemas/rehearsals.ts";
import { draft } from "../schemas/workflows.ts";

export function addRehearsalRoutes(api: Api): void {
  api.json(
    "POST /api/drafts/queries",
    { summary: "Type-check the SQL of unsaved text, with no network", body: draft, reply: queryReport },
    ({ studio, workspace, body, pass }) =>
      checkDraftQueries(studio.workflows(), workspace(), body, sightOf(pass, workspace())),
  );
  api.json(
    "POST /api/drafts/plan",
    {
      summary: "Tell what a run of unsaved text would do, and change nothing",
      body: draft.extend({
        parameters: z.record(z.string(), z.string()).optional().describe("As they would be typed after -p."),
        executionDate: z.string().optional(),
      }),
      reply: runPlan,
    },
    ({ studio, workspace, body, pass }) =>
      planDraft(studio.workflows(), workspace(), body, sightOf(pass, workspace())),
  );
}

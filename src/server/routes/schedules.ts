import { z } from "@hono/zod-openapi";
import type { Studio } from "../../app/studio/studio.ts";
import {
  describeSchedule,
  listSchedules,
  previewTicks,
  type Sources,
} from "../../app/unattended/schedules.ts";
import { switchOff, switchOn } from "../../app/unattended/switches.ts";
import { webhookKey } from "../../app/unattended/webhooks.ts";
import type { Api } from "../api.ts";
import { scheduleDetail, scheduleSummary, tickPreview } from "../schemas/unattended.ts";

const tickQuery = z.object({
  schedule: z.string(),
  timezone: z.string().optional(),
  from: z.string().optional(),
  until: z.string().optional(),
});

const sourcesOf = (studio: Studio): Sources => ({
  library: studio.workflows().library,
  troubles: studio.troubles,
});

export function addScheduleRoutes(api: Api): void {
  api.json(
    "GET /api/ticks",
    { summary: "The next ticks of any schedule", query: tickQuery, reply: tickPreview },
    ({ studio, query }) => previewTicks(query, studio.clock.now()),
  );
  api.json(
    "GET /api/schedules",
    { summary: "List the workflows that have a schedule or a trigger", reply: z.array(scheduleSummary) },
    async ({ studio, pass, workspace }) => pass.visible(await listSchedules(workspace(), sourcesOf(studio))),
  );
  api.json(
    "GET /api/schedules/{name}",
    { summary: "Read a workflow's schedule, triggers and skipped ticks", reply: scheduleDetail },
    ({ studio, workspace, params }) => describeSchedule(workspace(), params.name, sourcesOf(studio)),
  );
  api.json(
    "PUT /api/schedules/{name}",
    {
      summary: "Switch a workflow's schedule and triggers on or off",
      body: z.strictObject({ on: z.boolean() }),
      reply: scheduleDetail,
    },
    async ({ studio, workspace, params: { name }, body }) => {
      await (body.on ? switchOn(workspace(), [name]) : switchOff(workspace(), name));
      return describeSchedule(workspace(), name, sourcesOf(studio));
    },
  );
  api.json(
    "POST /api/schedules/{name}/triggers/{trigger}/key",
    {
      summary: "Reveal or renew a webhook's key",
      body: z.strictObject({ renew: z.boolean().optional() }),
      reply: z.object({ key: z.string() }),
    },
    async ({ workspace, params, body }) => ({
      key: await webhookKey(workspace(), params.name, params.trigger, body),
    }),
  );
}

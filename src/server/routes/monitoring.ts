import { z } from "@hono/zod-openapi";
import { Hono } from "hono";
import type { Studio } from "../../app/studio/studio.ts";
import type { Api } from "../api.ts";

export const healthCheck = ({ attendant }: Studio): Hono =>
  new Hono().get("/healthz", (context) => {
    context.header("Cache-Control", "no-store");
    return attendant.isHealthy ? context.json({ status: "ok" }) : context.json({ status: "stalled" }, 503);
  });

export function addMetricsRoute(api: Api): void {
  api.raw(
    "GET /metrics",
    { summary: "Metrics for Prometheus", mediaType: "text/plain", reply: z.string() },
    async ({ studio, pass, context }) => {
      const { metricsText } = await import("../../app/unattended/metrics.ts");
      const headers = { "Content-Type": "text/plain; version=0.0.4; charset=utf-8" };
      return context.body(await metricsText(studio, pass), 200, headers);
    },
  );
}

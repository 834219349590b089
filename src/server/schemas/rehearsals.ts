import { z } from "@hono/zod-openapi";
import { EFFECT_ACTIONS, EFFECT_KINDS, OCCASIONS } from "../../model/run-plan.ts";
import { names, position, problem, time } from "./common.ts";

export const queryReport = z.object({
  problems: z.array(z.object({ ...problem.shape, position: position.optional() })),
  unchecked: z.array(problem),
});

const effect = z
  .object({
    kind: z.enum(EFFECT_KINDS),
    action: z.enum(EFFECT_ACTIONS),
    name: z.string(),
    partition: z.string().optional(),
    inexact: z.boolean().optional().describe("The name holds a value that only a run gives."),
  })
  .meta({ id: "Effect" });

const plannedTask = z.object({
  address: z.string(),
  workflow: z.string(),
  task: z.string(),
  function: z.string(),
  at: z.object({ file: problem.shape.file, ...position.shape, path: problem.shape.path }),
  depth: z.int(),
  occasion: z.enum(OCCASIONS),
  sql: z.string().optional(),
  estimate: z.object({ bytesProcessed: z.number().nullable(), cost: z.number().nullable() }).optional(),
  effects: z.array(effect),
  warnings: z.array(problem),
  notes: names,
});

export const runPlan = z.object({
  workflow: z.string(),
  environment: z.string(),
  interval: z.object({ start: time, end: time, timezone: z.string() }).optional(),
  tasks: z.array(plannedTask),
  effects: z.array(effect),
  warnings: z.array(problem),
  caveats: names,
  bytesProcessed: z.number(),
  cost: z.number().optional(),
  unestimated: z.int(),
});

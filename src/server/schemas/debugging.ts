import { z } from "@hono/zod-openapi";
import { DEBUG_COMMANDS } from "../../model/debugging.ts";
import { json, names, time } from "./common.ts";

const name = z.string().min(1).max(1000);

export const breakpoint = z.strictObject({ workflow: name, kind: z.enum(["task", "parameter"]), name });

const stackFrame = z.object({
  runId: z.string(),
  workflow: z.string(),
  address: z.string(),
  task: z.string().nullable().describe("Null after the workflow's last task."),
  iteration: z.int().optional(),
});

const shownParameter = z.object({
  name: z.string(),
  origin: z.enum(["declared", "built-in", "magic"]),
  type: z.string(),
  value: json,
  changed: z.boolean().describe("Since the run last paused in this workflow."),
});

const pause = z.object({
  reason: z.enum(["start", "step", "pause", "breakpoint", "watch"]),
  watched: names.describe("The watched parameters that have just changed."),
  stack: z.array(stackFrame).describe("Outermost first."),
  args: z.record(z.string(), json),
  unresolved: z.record(z.string(), z.string()).describe("Why an argument is shown as written or not at all."),
  parameters: z.array(shownParameter),
  expiresAt: time.describe("When the run is cancelled, unless it is told to go on."),
});

export const debugSession = z
  .object({
    breakpoints: z.array(breakpoint),
    pauses: z.int().describe("How often the run has paused."),
    pause: pause.nullable().describe("The latest."),
    command: z
      .enum(DEBUG_COMMANDS)
      .nullable()
      .describe("What the run was last told. Null while it is paused."),
  })
  .meta({ id: "DebugSession" });

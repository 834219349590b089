import { z } from "@hono/zod-openapi";
import { PARAMETER_TYPES } from "../../model/parameter.ts";
import type { FormShape } from "../api-types.ts";
import { accessView } from "./access.ts";
import { json, names, position, problem, schema, time } from "./common.ts";
import { run } from "./runs.ts";

export const draft = z.strictObject({
  text: z.string(),
  replaces: z.string().optional().describe("The workflow that it would replace."),
  copyOf: z.string().optional().describe("The workflow that it was copied from, whose secrets it keeps."),
});

export const version = z.string().describe("Of the file that the change started from.");

export const parameterHint = z
  .object({
    name: z.string(),
    origin: z.enum(["declared", "built-in", "task"]),
    type: z.enum(PARAMETER_TYPES).optional(),
    description: z.string().optional(),
    value: json.optional(),
    fields: names.optional(),
    choices: names.optional(),
    required: z.boolean().optional(),
  })
  .meta({ id: "Parameter" });

export const workflowSummary = z.object({
  name: z.string(),
  file: z.string(),
  description: z.string().optional(),
  taskCount: z.int(),
  schedule: z.string().optional(),
  timezone: z.string().optional(),
  problemCount: z.int(),
  archived: z.boolean(),
  access: accessView,
  updatedAt: time,
  lastRun: run.optional(),
});

export const workflow = z
  .object({
    name: z.string(),
    file: z.string(),
    text: z.string().describe("With `********` for each secret."),
    version: z.string(),
    archived: z.boolean(),
    access: accessView,
    problems: z.array(problem),
    parameters: z.array(parameterHint),
  })
  .meta({ id: "Workflow" });

export const revision = z.object({
  id: z.string(),
  savedAt: time,
  source: z.enum(["studio", "push", "disk"]),
  by: z.string().optional(),
});

export const validation = z.union([
  z.object({ status: z.literal("valid"), bytesProcessed: z.number().optional(), schema }),
  z.object({
    status: z.literal("invalid"),
    problems: z.array(z.object({ ...problem.shape, position: position.optional() })),
  }),
  z.object({ status: z.literal("unknown"), reason: z.string() }),
]);

const formShape: z.ZodType<FormShape> = z
  .lazy(() =>
    z.union([
      z.object({ type: z.literal("scalar"), kind: z.string(), choices: names.optional() }),
      z.object({ type: z.literal("list"), of: formShape, orOne: z.boolean() }),
      z.object({ type: z.literal("mapping"), of: formShape }),
      z.object({ type: z.literal("either"), options: z.array(formShape) }),
      z.object({ type: z.literal("free") }),
      formGroup,
    ]),
  )
  .meta({ id: "FormShape" });

const formGroup = z.object({
  type: z.literal("group"),
  fields: z.array(
    z.object({
      key: z.string(),
      title: z.string(),
      description: z.string(),
      required: z.boolean(),
      default: z.string().optional(),
      shape: formShape,
    }),
  ),
  exactlyOne: names.optional(),
  atMostOne: names.optional(),
  onlyWith: z.record(z.string(), names).optional(),
});

export const forms = z.object({
  workflow: formGroup,
  parameter: formGroup,
  task: formGroup,
  python: z.array(z.object({ name: z.string(), summary: z.string(), required: names, optional: names })),
  functions: z.array(
    z.object({
      name: z.string(),
      title: z.string(),
      summary: z.string(),
      nests: z.boolean(),
      args: formShape,
    }),
  ),
});

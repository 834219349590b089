import { z } from "@hono/zod-openapi";
import { RUN_ORIGINS, RUN_STATUSES } from "../../model/run.ts";
import { json, time } from "./common.ts";

export const ENTRY_STATUSES = ["running", "succeeded", "failed", "ignored", "cancelled"] as const;

const entryStatus = z.enum(ENTRY_STATUSES);
const values = z.record(z.string(), json);

const usage = z.object({
  bytesProcessed: z.number(),
  bytesBilled: z.number(),
  cost: z.number().describe("An estimate in US dollars."),
});

export const run = z
  .object({
    id: z.string(),
    workflow: z.string(),
    status: z.enum(RUN_STATUSES),
    environment: z.string(),
    number: z.int(),
    origin: z.enum(RUN_ORIGINS),
    runUser: z.string().nullable().describe("Whose rights it has."),
    tick: time.nullable(),
    timezone: z.string().nullable().describe("In which to show its tick."),
    cause: z.string().nullable().describe("The trigger and the event that started it."),
    backfillId: z.string().nullable(),
    parentId: z.string().nullable(),
    rootId: z.string(),
    revision: z.string(),
    parameters: values,
    createdAt: time,
    startedAt: time.nullable(),
    endedAt: time.nullable(),
    error: z.string().nullable(),
    ...usage.shape,
  })
  .meta({ id: "Run" });

export const runSummary = z.object({ ...run.shape, childCount: z.int() }).meta({ id: "RunSummary" });

export const output = z
  .object({
    kind: z.enum(["table", "view", "temporary table", "file", "mail"]),
    name: z.string(),
    rows: z.number().optional(),
    bytes: z.number().optional(),
  })
  .meta({ id: "Output" });

export const entry = z
  .object({
    address: z.string().describe("Such as `for_each_month[2]/get_data_for_month`."),
    parent: z.string(),
    sequence: z.int(),
    kind: z.enum(["task", "group", "item"]),
    task: z.string(),
    function: z.string(),
    status: entryStatus,
    attempt: z.int(),
    args: values.optional().describe("With every value inserted: `args.sql` is the SQL as sent."),
    job: z.object({ id: z.string(), location: z.string() }).optional(),
    childRunId: z.string().optional(),
    startedAt: time,
    endedAt: time.optional(),
    error: z.string().optional(),
    partial: z.boolean().optional(),
    rows: z.number().optional(),
    batches: z.number().optional(),
    usage: usage.optional(),
    outputs: z.array(output).optional(),
    assigned: values.optional(),
    inside: z.partialRecord(entryStatus, z.int()).describe("How many entries lie directly inside it."),
  })
  .meta({ id: "Entry" });

export const logLine = z.object({
  id: z.int(),
  at: time,
  level: z.enum(["info", "warning", "error"]),
  address: z.string(),
  message: z.string(),
});

export const runGrid = z.object({
  tasks: z.array(z.object({ name: z.string(), depth: z.int() })),
  runs: z.array(
    z.object({
      run,
      cells: z.record(z.string(), z.object({ status: entryStatus, address: z.string(), visits: z.int() })),
    }),
  ),
});

import type { Command } from "commander";
import type { AloneCall } from "../../app/alone.ts";
import { UsageError } from "../../model/errors.ts";
import { inProject, JSON_OPTION, type JsonFlag } from "../invocation.ts";

interface RunFlags extends JsonFlag {
  readonly parameter?: readonly string[];
  readonly executionDate?: string;
  readonly task?: string;
  readonly valuesFrom?: string;
}

export function addRunCommand(program: Command): void {
  program
    .command("run")
    .description("run a workflow, with live progress")
    .argument("<name>", "the workflow")
    .option(
      "-p, --parameter <var_x=value>",
      "set a parameter; may be repeated",
      (next, all: string[] = []) => [...all, next],
    )
    .option("--execution-date <time>", "the time that clock values are taken from")
    .option("--task <task>", "run this task alone, with the values of an earlier run; a name or an address")
    .option("--values-from <run>", "that earlier run (default: the newest that reached the task)")
    .option(...JSON_OPTION)
    .action((workflow: string, flags: RunFlags, command: Command) =>
      inProject(command, async (invocation) => {
        const [{ startRun }, { followRun }] = await Promise.all([
          import("../../app/runs.ts"),
          import("../follow-run.ts"),
        ]);
        const parameters = Object.fromEntries((flags.parameter ?? []).map(splitAssignment));
        const call = { workflow, parameters, executionDate: flags.executionDate, alone: aloneCall(flags) };
        await followRun(invocation, flags, (workspace, watch) => startRun(workspace, call, watch));
      }),
    );
}

function aloneCall({ task, valuesFrom }: RunFlags): AloneCall | undefined {
  if (task !== undefined) return { task, valuesFrom };
  if (valuesFrom === undefined) return undefined;
  throw new UsageError("--values-from is for a task that runs alone.", "Name the task with --task.");
}

function splitAssignment(text: string, index: number): [string, string] {
  const equals = text.indexOf("=");
  // The text is not echoed, since it may be a secret that lost its name.
  if (equals < 1)
    throw new UsageError(`Parameter ${index + 1} has no name or no value.`, "Write -p var_name=VALUE.");
  return [text.slice(0, equals), text.slice(equals + 1)];
}

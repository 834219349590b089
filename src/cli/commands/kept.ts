import type { Command } from "commander";
import { inWorkspace, JSON_OPTION, type JsonFlag } from "../invocation.ts";
import { print, printJson } from "../terminal.ts";

export function addKeptCommands(program: Command): void {
  const kept = program
    .command("kept")
    .description("the values that runs keep for the next, such as watermarks");
  kept
    .command("ls")
    .description("list a workflow's kept values")
    .argument("<workflow>")
    .option(...JSON_OPTION)
    .action((workflow: string, { json }: JsonFlag, command: Command) =>
      inWorkspace(command, async (workspace) => {
        const values = await (await import("../../app/runs/kept-values.ts")).listKeptValues(
          workspace,
          workflow,
        );
        if (json) return printJson(values);
        const rows = values.map(({ name, value, runNumber }) => [
          name,
          JSON.stringify(value),
          String(runNumber),
        ]);
        (await import("../grid.ts")).printGrid(["PARAMETER", "VALUE", "RUN NUMBER"], rows);
      }),
    );
  kept
    .command("rm")
    .description("forget kept values, so that the next run starts from the defaults")
    .argument("<workflow>")
    .argument("[parameters...]", "only these")
    .action((workflow: string, names: string[], _: unknown, command: Command) =>
      inWorkspace(command, async (workspace) => {
        const { forgetKeptValues } = await import("../../app/runs/kept-values.ts");
        print(`Forgot ${(await forgetKeptValues(workspace, workflow, names)).join(", ")}.`);
      }),
    );
}

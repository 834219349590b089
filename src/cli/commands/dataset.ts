import type { Command } from "commander";
import { formatDatasetName } from "../../model/table-name.ts";
import { inWorkspace, JSON_OPTION, type JsonFlag } from "../invocation.ts";
import { print, printJson } from "../terminal.ts";

const DATASET_ARGUMENT = ["<dataset>", "project:dataset or dataset"] as const;

export function addDatasetCommands(program: Command): void {
  const dataset = program.command("dataset").description("datasets");
  dataset
    .command("ls")
    .description("list datasets")
    .argument("[project]", "only this project's")
    .option(...JSON_OPTION)
    .action((project: string | undefined, { json }: JsonFlag, command: Command) =>
      inWorkspace(command, async (workspace) => {
        const datasets = await (await import("../../app/data/tables.ts")).listDatasets(workspace, project);
        if (json) return printJson(datasets.map((name) => ({ name: formatDatasetName(name), ...name })));
        for (const name of datasets) print(formatDatasetName(name));
      }),
    );
  dataset
    .command("create")
    .description("create a dataset")
    .argument(...DATASET_ARGUMENT)
    .action((given: string, _: unknown, command: Command) =>
      inWorkspace(command, async (workspace) => {
        const { name, isNew } = await (await import("../../app/data/tables.ts")).createDataset(
          workspace,
          given,
        );
        print(isNew ? `Created ${formatDatasetName(name)}.` : `${formatDatasetName(name)} exists already.`);
      }),
    );
  dataset
    .command("rm")
    .description("delete a dataset")
    .argument(...DATASET_ARGUMENT)
    .option("-r, --recursive", "delete its tables too")
    .action((given: string, { recursive = false }: { recursive?: boolean }, command: Command) =>
      inWorkspace(command, async (workspace) => {
        const { deleteDataset } = await import("../../app/data/tables.ts");
        print(`Deleted ${formatDatasetName(await deleteDataset(workspace, given, recursive))}.`);
      }),
    );
}

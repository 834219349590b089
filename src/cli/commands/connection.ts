import type { Command } from "commander";
import { inProject, JSON_OPTION, type JsonFlag } from "../invocation.ts";
import { print, printable, printJson, write } from "../terminal.ts";
import { onTarget, printTyphoonGrid, REMOTE_ARGUMENT } from "./typhoon-style.ts";

export function addConnectionCommands(program: Command): void {
  const connection = program
    .command("connection")
    .description("databases, buckets and servers that workflows use");
  connection
    .command("add")
    .description("copy a connection from connections.yml into the encrypted store")
    .argument(...REMOTE_ARGUMENT)
    .requiredOption("--conn-id <id>", "its name in connections.yml")
    .option("--conn-env <name>", "which of its definitions, if it has them under names")
    .action((_: unknown, { connId, connEnv }: { connId: string; connEnv?: string }, command: Command) =>
      onTarget(command, async (target) => {
        await target.addConnection(connId, connEnv);
        print(`Connection ${connId} added`);
      }),
    );
  connection
    .command("ls")
    .description("list connections, the last written last")
    .argument(...REMOTE_ARGUMENT)
    .option("-l, --long", "with their types and addresses")
    .option(...JSON_OPTION)
    .action((_: unknown, { long, json }: JsonFlag & { long?: boolean }, command: Command) =>
      onTarget(command, async (target) => {
        const connections = await target.listConnections();
        if (json) return printJson(connections);
        const rows = connections.map(({ id, conn_type, host, port, schema }) =>
          [id, conn_type, host, port, schema].map((cell) => String(cell ?? "")),
        );
        if (long) return printTyphoonGrid(["CONN_ID", "TYPE", "HOST", "PORT", "SCHEMA"], rows);
        for (const { id } of connections) print(printable(id));
      }),
    );
  connection
    .command("rm")
    .description("delete a connection from the store")
    .argument(...REMOTE_ARGUMENT)
    .requiredOption("--conn-id <id>", "its name")
    .action((_: unknown, { connId }: { connId: string }, command: Command) =>
      onTarget(command, async (target) => {
        await target.removeConnection(connId);
        print(`Connection ${connId} deleted`);
      }),
    );
  connection
    .command("definition")
    .description("print connections.yml, with its secrets masked")
    .action((_: unknown, command: Command) =>
      inProject(command, async ({ project }) => {
        await write(
          printable((await import("../../app/settings/connections-file.ts")).maskedDefinitions(project)),
        );
      }),
    );
}

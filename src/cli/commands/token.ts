import type { Command } from "commander";
import type { TokenRequest } from "../../app/accounts/views.ts";
import { JSON_OPTION, type JsonFlag } from "../invocation.ts";
import { inTeam } from "../team.ts";
import { localTime, print, printJson, tell } from "../terminal.ts";

const useCases = () => import("../../app/accounts/tokens.ts");

export function addTokenCommands(program: Command): void {
  const tokens = program.command("token").description("the API tokens of a team's accounts");
  const verb = (name: string, description: string): Command =>
    tokens.command(name).description(description).argument("<account>");
  verb("add", "make one, and print it this once")
    .option("--name <name>", "what it is for", "command line")
    .option("--expires-in <duration>", "such as 90d (default: never)")
    .option(...JSON_OPTION)
    .action(add);
  verb("ls", "list an account's")
    .option(...JSON_OPTION)
    .action(list);
  verb("revoke", "stop one from working").argument("<id>", "as squall token ls gives it").action(revoke);
}

const add = (
  account: string,
  { json, ...request }: JsonFlag & TokenRequest,
  command: Command,
): Promise<void> =>
  inTeam(command, async (team, audit) => {
    const token = await (await useCases()).makeToken(team, account, request);
    await audit("token.create", account, `${token.name} (${token.id})`);
    if (json) return printJson(token);
    print(token.secret);
    tell(`Keep it now, as it is not shown again. Its ID is ${token.id}.`);
  });

const list = (account: string, { json }: JsonFlag, command: Command): Promise<void> =>
  inTeam(command, async (team) => {
    const tokens = await (await useCases()).listTokens(team, account);
    if (json) return printJson(tokens);
    if (tokens.length === 0) return tell(`${account} has no tokens.`);
    const rows = tokens.map(({ id, name, createdAt, expiresAt, usedAt }) => [
      id,
      name,
      ...[createdAt, expiresAt, usedAt].map((time) => (time ? localTime(time) : "never")),
    ]);
    (await import("../grid.ts")).printGrid(["ID", "NAME", "MADE", "EXPIRES", "LAST USED"], rows);
  });

const revoke = (account: string, id: string, _: unknown, command: Command): Promise<void> =>
  inTeam(command, async (team, audit) => {
    const { name } = await (await useCases()).revokeToken(team, account, id);
    await audit("token.revoke", account, `${name} (${id})`);
    tell(`Revoked ${name}.`);
  });

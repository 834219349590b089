import { expect, test } from "vitest";
import { squall } from "../support/cli.ts";
import { folderFor, PROJECT, SETTINGS, serverWith } from "./support.ts";

test("Typhoon's verbs reach a remote, in the environment of its name", async () => {
  const server = await serverWith();
  const { root } = folderFor(server, {
    ...PROJECT,
    "squall.yml": `${SETTINGS}  prod: {}\n`,
    "connections.yml": "shop:\n  live: { conn_type: postgres, host: db.example, password: hidden }\n",
  });
  const run = (words, options = {}) => squall(root, words.split(" "), options);
  const output = async (words, options?) => {
    const { status, stdout, stderr } = await run(words, options);
    expect(status, stderr).toBe(0);
    return stdout;
  };
  const input = `${server.token}\n`;
  expect(await output(`remote add prod --metadata-db-url ${server.origin} --token -`, { input })).toBe(
    "Added remote prod\n",
  );
  expect(await output("dag push prod --dag-name a --code")).toContain("Pushed 3 changes to prod.");
  await Promise.all([
    output("variable add prod --var-id size --var-type number --contents 7"),
    output("connection add prod --conn-id shop --conn-env live"),
  ]);
  expect(await server.get("/api/variables?env=prod")).toMatchObject([{ id: "size", contents: "7" }]);
  expect(await server.get("/api/connections?env=prod")).toMatchObject([{ id: "shop", password: "***" }]);

  await server.edit("a", (text) => text.replace("first", "second"));
  const [remotes, here, status, ran, refused] = await Promise.all([
    output("remote ls -l"),
    output("variable ls --env prod"),
    output("status prod"),
    output("dag run prod --dag-name b"),
    run("push"),
  ]);
  expect(remotes).toMatch(/prod +http\S+ +prod +stored/);
  expect([here, status, ran]).toEqual([
    "",
    expect.stringContaining(server.origin),
    expect.stringContaining("Succeeded"),
  ]);
  expect(await server.get("/api/runs?env=prod")).toMatchObject([{ workflow: "b", status: "succeeded" }]);
  expect(refused).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/workflows\/a.yml was changed in the studio.*-description: second/s),
    stderr: expect.stringMatching(/squall pull prod.*--force/),
  });
});

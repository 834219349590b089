import { expect, onTestFinished, test } from "vitest";
import { squall, squallJson, start } from "../support/cli.ts";
import { freshDatabase, variablesFor } from "../support/postgres.ts";
import { makeProject } from "../support/project.ts";
import { scratchFolder } from "../support/scratch.ts";
import { ask, PASSWORD, signInAt } from "./support.ts";

test("the command line makes the first admin, and manages accounts beside a running server", async () => {
  const root = makeProject();
  const run = (line, input) => squall(root, line.split(" "), { input });
  expect(await run("serve --host 0.0.0.0 --port 0")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("needs sign-in"),
  });
  expect(await run("user add admin --role admin", `${PASSWORD}\r\n`)).toMatchObject({ status: 0 });
  const server = start(root, ["serve", "--port", "0"]);
  onTestFinished(async () => {
    server.child.kill();
    await server.ended;
  });
  expect((await run("user add robot --service --role editor")).status).toBe(0);
  const { id, secret } = await squallJson(root, ["token", "add", "robot", "--expires-in", "30d"]);
  await expect.poll(async () => (await server.said("ready")).stdout).toMatch(/^http:[^?]+\n$/);
  const origin = (await server.said("ready")).stdout.trim();
  expect((await signInAt(origin, "admin")).status).toBe(200);
  const call = async () =>
    (await ask(origin, "GET /api/runs", { headers: { authorization: `Bearer ${secret}` } })).status;
  expect(await call()).toBe(200);
  await run(`token revoke robot ${id}`);
  expect(await call()).toBe(401);
  await run("user password admin", "a new long password");
  expect((await signInAt(origin, "admin", "a new long password")).status).toBe(200);
  const { status, stderr } = await run("user disable admin");
  expect([status, stderr]).toEqual([1, expect.stringContaining("admin is the last admin.")]);
  expect((await run("user ls")).stdout).toMatch(/admin +admin +password\nrobot +editor +service identity\n$/);
});

test("with a database, the first admin needs no project folder", async () => {
  const env = variablesFor(await freshDatabase());
  await squall(scratchFolder(), ["user", "add", "admin", "--role", "admin"], { env, input: PASSWORD });
  expect(await squallJson(scratchFolder(), ["user", "ls"], { env })).toMatchObject([
    { name: "admin", hasPassword: true },
  ]);
});

import { expect, onTestFinished, test } from "vitest";
import { startServer } from "../../src/server/index.ts";
import { append, call, filesOf } from "../engine/workflows.ts";
import { clientOf } from "../server/client.ts";
import { serveTeam } from "../server/team.ts";
import { start } from "../support/cli.ts";
import { freshDatabase, variablesFor } from "../support/postgres.ts";
import { makeProject } from "../support/project.ts";
import { before, placeOf } from "./session.ts";

const FILES = filesOf({
  w: {
    parameters: { var_key: { type: "secret" } },
    tasks: { a: append("a"), go: call("child"), b: append("b") },
  },
  child: { tasks: { c: append("c"), d: append("d") } },
});

async function paused(client, { id }) {
  const read = () => client.get(`/api/runs/${id}/debugger`);
  await expect.poll(async () => (await read()).command, { timeout: 30_000 }).toBeNull();
  return read();
}

const send = (client, { id }, command, pauses) =>
  client.call("POST", `/api/runs/${id}/debugger/commands`, { command, pauses });

test("a run's values are only for those who may resume it", async () => {
  const { as } = await serveTeam(FILES, { accounts: { admin: "admin", editor: "editor", viewer: "viewer" } });
  const run = await as.admin.ok("POST", "/api/workflows/w/debug", { parameters: { var_key: "hunter2" } });
  const { pauses } = await paused(as.admin, run);
  for (const stranger of [as.editor, as.viewer]) {
    const replies = await Promise.all([
      stranger.call("GET", `/api/runs/${run.id}/debugger`),
      send(stranger, run, "continue", pauses),
      stranger.call("PUT", `/api/runs/${run.id}/debugger/breakpoints`, { ...before("b"), enabled: true }),
      stranger.call("POST", `/api/runs/${run.id}/alone`, { task: "a" }),
    ]);
    expect(replies.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
  }
  expect((await send(as.admin, run, "continue", pauses + 1)).status).toBe(409);
  expect((await send(as.admin, run, "continue", pauses)).status).toBe(200);
  await as.admin.ended(run);
  const { runId, address } = await as.admin.get("/api/workflows/w/last-visit?task=b");
  const alone = await as.admin.ended(
    await as.admin.ok("POST", `/api/runs/${runId}/alone`, { task: address }),
  );
  expect(alone).toMatchObject({ status: "succeeded", runUser: "admin", parameters: { var_key: "***" } });
});

test.runIf(process.env.SQUALL_LONG)(
  "on PostgreSQL, one server steers what another drives, and goes on with it after kill -9",
  async () => {
    const [root, database] = [makeProject(FILES), await freshDatabase()];
    const doomed = start(root, ["serve", "--port", "0"], { env: variablesFor(database) });
    onTestFinished(() => void doomed.child.kill("SIGKILL"));
    const link = new URL(/http:\S+/.exec((await doomed.said("token=")).stdout)[0]);
    const first = clientOf({ origin: link.origin, token: link.searchParams.get("token") });
    const run = await first.ok("POST", "/api/workflows/w/debug", { breakpoints: [before("d", "child")] });
    await paused(first, run);

    const server = await startServer({ root, port: 0, ...database });
    onTestFinished(() => server.close());
    const second = clientOf(server);
    await send(second, run, "continue", 1);
    expect(placeOf((await paused(second, run)).pause)).toBe("go > d");
    doomed.child.kill("SIGKILL");
    await doomed.ended;
    const timesPaused = async () => {
      const [child] = await second.get(`/api/runs?parent=${run.id}`);
      const log = await second.get(`/api/runs/${child.id}/logs`);
      return log.filter(({ message }) => message.startsWith("Paused")).length;
    };
    await expect.poll(timesPaused, { timeout: 60_000 }).toBe(2);
    await send(second, run, "step_over", 2);
    expect(placeOf((await paused(second, run)).pause)).toBe("b");
    await send(second, run, "continue", 3);
    expect((await second.ended(run)).status).toBe("succeeded");
    expect((await second.sql("SELECT STRING_AGG(line, '' ORDER BY line) FROM ds.log")).rows).toEqual([
      ["abcd"],
    ]);
  },
  120_000,
);

import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished } from "vitest";
import { settingsFor, startCloud } from "../cloud/loopback.ts";
import { append, call, filesOf, loop } from "../engine/workflows.ts";
import { clientOf } from "../server/client.ts";
import { start } from "../support/cli.ts";
import { freshDatabase, ownPostgres, variablesFor } from "../support/postgres.ts";
import { query } from "../support/postgres-server.ts";
import { makeProject } from "../support/project.ts";
import { scratchFolder } from "../support/scratch.ts";

export const TAKEOVER_MS = 15_000;

const TOKEN = "a-token-for-the-tests-of-workers";
const common = { max_concurrent_runs: 100, parameters: { var_tag: {} } };

const WORKFLOWS = {
  leaf: {
    ...common,
    tasks: { a: append("<var_tag> a"), b: append("<var_tag> slow"), c: append("<var_tag> c") },
  },
  tree: {
    ...common,
    tasks: {
      a: append("<var_tag> a"),
      each: loop(
        { items: ["x", "y"], as: "var_n", concurrency: 2 },
        { child: call("leaf", { arguments: { var_tag: "<var_tag> <var_n>" } }) },
      ),
      c: append("<var_tag> c"),
    },
  },
};

const leafLines = (tag) => [`${tag} a`, `${tag} slow`, `${tag} c`];

const LINES = {
  leaf: leafLines,
  tree: (tag) => [`${tag} a`, ...leafLines(`${tag} x`), ...leafLines(`${tag} y`), `${tag} c`],
};

export const eventually = (check) => expect.poll(check, { timeout: 90_000, interval: 100 });

/** Keeps the slow jobs running until the function that it gives is called. */
export function holdSlowJobs(cloud) {
  let release: (value?: unknown) => void;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  cloud.jobs.beforeWork = (job) => job.sql.includes("slow") && Promise.race([released, job.cancelled]);
  return release;
}

/** It answers when the test says so. Like a mail, a POST cannot be looked up afterwards. */
export async function startReceiver() {
  const posts = [];
  const server = createServer((_, response) => posts.push(response)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const post = {
    function: "http.request",
    args: { method: "POST", url: `http://127.0.0.1:${server.address().port}/` },
  };
  return { posts, workflow: { parameters: { var_tag: {} }, tasks: { post } } };
}

/** Two servers and three workers, each a process in a folder of its own, on a PostgreSQL that the test may stop. */
export async function startCluster(workflows = {}, environment = {}) {
  const [postgres, cloud] = await Promise.all([ownPostgres(), startCloud({ datasets: ["ds"] })]);
  await cloud.rows("CREATE TABLE ds.log (line STRING)");
  const state = await freshDatabase(postgres.url);
  const env = { ...variablesFor(state), SQUALL_TOKEN: TOKEN };
  const project = makeProject({
    ...filesOf({ ...WORKFLOWS, ...workflows }),
    "squall.yml": settingsFor(cloud, environment),
  });

  async function launch(folder, args, ready) {
    const process = start(folder, args, { env });
    onTestFinished(async () => {
      process.child.kill("SIGKILL");
      await process.ended;
    });
    return { ...process, pid: process.child.pid, output: await process.said(ready) };
  }
  const startWorker = () => launch(scratchFolder(), ["worker"], "is ready");
  async function startServer(folder) {
    const { output } = await launch(folder, ["serve", "--no-worker", "--port", "0"], "http://");
    return clientOf({ origin: output.stdout.trim(), token: TOKEN });
  }
  const [servers, workers] = await Promise.all([
    Promise.all([project, scratchFolder()].map(startServer)),
    Promise.all([1, 2, 3].map(startWorker)),
  ]);

  const sql = (text, values = []) => query(state.database, text, values);
  const expected = [];
  let calls = 0;
  return {
    ...{ postgres, cloud, servers, workers, startWorker, sql },
    /** Through each server in turn. */
    async startRun(workflow) {
      const tag = `run ${++calls}`;
      const body = { workflow, parameters: { var_tag: tag } };
      const run = await servers[calls % servers.length].ok("POST", "/api/runs?env=cloud", body);
      expected.push(...(LINES[workflow]?.(tag) ?? []));
      return run;
    },
    heldBy: ({ pid }) =>
      sql("SELECT id, workflow, parent_id FROM runs WHERE lease_holder LIKE $1", [`${pid}@%`]),
    /** By run, when it first went on after a stop since that time, as its log says. */
    async resumedSince(time) {
      const rows = await sql(
        `SELECT runs.id, MIN(at) AS at FROM logs JOIN runs ON position = run
        WHERE message LIKE 'Resumed%' AND at >= $1 GROUP BY runs.id`,
        [new Date(time).toISOString()],
      );
      return new Map(rows.map(({ id, at }) => [id, Date.parse(at)]));
    },
    async expectAllDoneOnce() {
      await eventually(() => sql("SELECT id, status, error FROM runs WHERE status != 'succeeded'")).toEqual(
        [],
      );
      expect((await cloud.rows("SELECT line FROM ds.log")).flat().sort()).toEqual(expected.sort());
      expect(cloud.requests.filter(({ name }) => name === "jobs.cancel")).toEqual([]);
    },
  };
}

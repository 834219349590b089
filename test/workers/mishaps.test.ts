import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { LEASE_MS } from "../../src/ports/journal.ts";
import { append, call, loop } from "../engine/workflows.ts";
import { eventually, holdSlowJobs, startCluster, startReceiver } from "./cluster.ts";

describe.runIf(process.env.SQUALL_LONG)("with real processes", { timeout: 400_000 }, () => {
  const statusOf = async ({ sql }, { id }) =>
    (await sql("SELECT status FROM runs WHERE id = $1", [id]))[0].status;
  const slowJobs = ({ cloud }) =>
    [...cloud.jobs.all.values()].filter(({ sql }) => sql.includes("slow")).length;

  test("a POST in flight on a worker that freezes and wakes is sent once, and a person decides", async () => {
    const { posts, workflow } = await startReceiver();
    const cluster = await startCluster({
      notify: { ...workflow, tasks: { ...workflow.tasks, b: append("b") } },
    });
    const run = await cluster.startRun("notify");
    await eventually(() => posts.length).toBe(1);
    const held = await Promise.all(cluster.workers.map(cluster.heldBy));
    const frozen = cluster.workers[held.findIndex(({ length }) => length > 0)];
    frozen.child.kill("SIGSTOP");
    await eventually(() => statusOf(cluster, run)).toBe("needs_attention");
    posts[0].end();
    frozen.child.kill("SIGCONT");
    await frozen.said("lost its hold");
    expect(await cluster.cloud.rows("SELECT line FROM ds.log")).toEqual([]);
    await cluster.servers[0].ok("POST", `/api/runs/${run.id}/resume?env=cloud`, { verdict: "happened" });
    await eventually(() => statusOf(cluster, run)).toBe("succeeded");
    expect([posts.length, await cluster.cloud.rows("SELECT line FROM ds.log")]).toEqual([1, [["b"]]]);
  });

  test("families that are spread over workers are cancelled, and resumed with each write made once", async () => {
    const cluster = await startCluster();
    const { servers, sql } = cluster;
    const release = holdSlowJobs(cluster.cloud);
    const runs = [];
    for (let count = 0; count < 6; count++) runs.push(await cluster.startRun("tree"));
    await eventually(() => slowJobs(cluster)).toBe(12);
    cluster.workers[0].child.kill("SIGKILL");
    await Promise.all(runs.map(({ id }) => servers[0].ok("POST", `/api/runs/${id}/cancel?env=cloud`, {})));
    await eventually(() => sql("SELECT id, status, error FROM runs WHERE status != 'cancelled'")).toEqual([]);
    release();
    await Promise.all(runs.map(({ id }) => servers[1].ok("POST", `/api/runs/${id}/resume?env=cloud`, {})));
    cluster.cloud.requests.length = 0;
    await cluster.expectAllDoneOnce();
  });

  test("runs outlive a PostgreSQL that stops answering and keeps its connections", async () => {
    const cluster = await startCluster();
    const release = holdSlowJobs(cluster.cloud);
    for (let count = 0; count < 4; count++) await cluster.startRun("tree");
    await eventually(() => slowJobs(cluster)).toBe(8);
    for (const forMs of [LEASE_MS + 4000, 70_000]) {
      const thaw = cluster.postgres.freeze();
      if (forMs > 60_000) release();
      await sleep(forMs);
      thaw();
      await cluster.startRun("tree");
      await sleep(LEASE_MS);
    }
    await cluster.expectAllDoneOnce();
    expect(await cluster.resumedSince(0)).toEqual(new Map());
  });

  test("limits of one for workflows and two for the environment leave no family stuck", async () => {
    const one = { max_concurrent_runs: 1, parameters: { var_tag: {} } };
    const twice = (name) => ({
      each: loop(
        { items: [1, 2], as: "var_n", concurrency: 2 },
        { go: call(name, { inherit: ["var_tag"], wait_if_running: true }) },
      ),
    });
    const workflows = {
      top: { ...one, max_concurrent_runs: 3, tasks: twice("middle") },
      middle: { ...one, tasks: twice("bottom") },
      bottom: { ...one, tasks: { nap: { function: "flow.wait", args: { for: "20ms" } } } },
    };
    const cluster = await startCluster(workflows, { max_concurrent_runs: 2 });
    for (let count = 0; count < 4; count++)
      for (const name of ["bottom", "top", "middle"]) await cluster.startRun(name);
    cluster.workers[0].child.kill("SIGKILL");
    await cluster.expectAllDoneOnce();
  });
});

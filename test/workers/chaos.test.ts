import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LEASE_MS } from "../../src/ports/journal.ts";
import { eventually, holdSlowJobs, startCluster, startReceiver, TAKEOVER_MS } from "./cluster.ts";

test("runs outlive a killed worker, a frozen one, a stopped one and a crash of PostgreSQL", async () => {
  const receiver = await startReceiver();
  const cluster = await startCluster({ notify: receiver.workflow });
  const { cloud, postgres, workers, heldBy, resumedSince, sql } = cluster;
  const [killed, frozen, spared] = workers;
  const release = holdSlowJobs(cloud);
  const slowJobs = () => [...cloud.jobs.all.values()].filter(({ sql }) => sql.includes("slow")).length;

  // Until each of the two has a parent and a child.
  const kindsOn = async (worker) => new Set((await heldBy(worker)).map(({ workflow }) => workflow)).size;
  for (let trees = 1; (await kindsOn(killed)) + (await kindsOn(frozen)) < 4; trees++) {
    expect(trees).toBeLessThan(40);
    await cluster.startRun("tree");
    await eventually(slowJobs).toBe(2 * trees);
  }
  const lost = [...(await heldBy(killed)), ...(await heldBy(frozen))];
  const spare = cluster.startWorker();
  const struckAt = Date.now();
  killed.child.kill("SIGKILL");
  frozen.child.kill("SIGSTOP");
  await eventually(async () => [...(await resumedSince(struckAt)).keys()].sort()).toEqual(
    lost.map(({ id }) => id).sort(),
  );
  expect(Math.max(...(await resumedSince(struckAt)).values()) - struckAt).toBeLessThan(TAKEOVER_MS);

  frozen.child.kill("SIGCONT");
  await frozen.said("lost its hold");
  await spare;

  // One that is asked to stop hands its runs over with their jobs still running.
  const handed = await heldBy(spared);
  const askedAt = Date.now();
  spared.child.kill("SIGTERM");
  expect(await spared.ended).toMatchObject({ status: 0 });
  expect(await heldBy(spared)).toEqual([]);
  await eventually(async () => (await resumedSince(askedAt)).size).toBe(handed.length);

  await cluster.startRun("notify");
  await eventually(() => receiver.posts.length).toBe(1);
  const crashedAt = Date.now();
  await postgres.stop({ crash: true });
  release();
  await sleep(LEASE_MS + 1000);
  await postgres.start();
  await eventually(() =>
    sql("SELECT id FROM runs WHERE status != 'succeeded' AND workflow != 'notify'"),
  ).toEqual([]);
  receiver.posts[0].end();
  await cluster.startRun("tree");

  await cluster.expectAllDoneOnce();
  expect(receiver.posts).toHaveLength(1);
  expect(await resumedSince(crashedAt)).toEqual(new Map());
});

const MISHAPS = fc.record({
  what: fc.constantFrom("kill", "freeze", "stop", "restart", "crash", "cut"),
  worker: fc.nat(2),
  afterMs: fc.nat(1500),
  forMs: fc.nat(2 * LEASE_MS),
});

test.runIf(process.env.SQUALL_LONG)(
  "whatever befalls workers and PostgreSQL, at any moment, every run ends and writes once",
  { timeout: 900_000 },
  async () => {
    const cluster = await startCluster();
    const { cloud, postgres, workers, sql } = cluster;
    cloud.jobs.beforeWork = (job) => job.sql.includes("slow") && sleep(700);
    const replace = async (index, signal) => {
      workers[index].child.kill(signal);
      await workers[index].ended;
      workers[index] = await cluster.startWorker();
    };
    const befall = {
      kill: ({ worker }) => replace(worker, "SIGKILL"),
      stop: ({ worker }) => replace(worker, "SIGTERM"),
      async freeze({ worker, forMs }) {
        workers[worker].child.kill("SIGSTOP");
        await sleep(forMs);
        workers[worker].child.kill("SIGCONT");
      },
      restart: () => postgres.restart(),
      crash: () => postgres.restart({ crash: true }),
      cut: () =>
        sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'squall'"),
    };
    for (const mishap of fc.sample(MISHAPS, { seed: 20160229, numRuns: 24 })) {
      for (const workflow of ["tree", "leaf", "tree"]) await cluster.startRun(workflow);
      await sleep(mishap.afterMs);
      await befall[mishap.what](mishap);
    }
    await cluster.expectAllDoneOnce();
  },
);

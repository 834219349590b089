import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { listRuns, runLogs, runTree } from "../../src/app/runs/history.ts";
import { resumeRun, startRun } from "../../src/app/runs/runs.ts";
import { append, call, gate, goto, projectWith, query, SLOW_SQL } from "./workflows.ts";

test("clock values come from the execution date, in the workflow's zone", async () => {
  const names =
    "date yesterday daydate year month day hour time runId taskId timezone interval_start interval_end".split(
      " ",
    );
  const note = append(names.map((name) => `<var_${name}>`).join("|"));
  const { run, log } = projectWith({
    w: { timezone: "America/Los_Angeles", schedule_interval: "0 6 * * *", tasks: { note } },
  });
  await run("w", { executionDate: "2016-03-01T23:30" });
  expect(await log()).toEqual([
    "20160301|20160229|2016-03-01|2016|03|01|23|1456903800000|1|note|America/Los_Angeles|2016-02-29 14:00:00|2016-03-01 14:00:00",
  ]);
});

test.each([
  ["SELECT 1 FROM UNNEST([1]) WHERE FALSE", "gave 0 rows"],
  ["SELECT * FROM UNNEST([1, 2])", "gave 2 rows"],
  ["SELECT 1, 2", "gave 2 columns"],
  ["SELECT 'many'", 'is a number, and cannot be "many"'],
])("a number parameter refuses %s", async (sql, message) => {
  const { run } = projectWith({
    w: { parameters: { var_n: { type: "number" } }, tasks: { q: query(sql, { to_parameter: "var_n" }) } },
  });
  expect((await run("w")).error).toContain(message);
});

test("a record keeps its types for conditions, and its digits", async () => {
  const refuse = (when) => goto(when, { fail: JSON.stringify(Object.keys(when)) });
  const tasks = {
    q: query("SELECT 9 AS nine, FALSE AS off, CAST(NULL AS STRING) AS absent, 9007199254740993 AS big", {
      to_parameter: "var_r",
    }),
    a: refuse({ value: "<var_r[nine]>", at_least: 10 }),
    b: refuse("<var_r[off]>"),
    c: refuse({ value: "<var_r[absent]>", equals: "null" }),
    d: refuse({ value: "<var_r[absent]>", is_empty: false }),
    note: query("SELECT CAST(@n + 1 AS STRING) AS line", {
      params: { n: "<var_r[big]>" },
      to_table: "ds.log",
    }),
  };
  const { run, log } = projectWith({ w: { parameters: { var_r: { type: "record" } }, tasks } });
  expect((await run("w")).error).toBeNull();
  expect(await log()).toEqual(["9007199254740994"]);
});

test("a wrong call starts no run", async () => {
  const { run, workspace } = projectWith({
    w: { parameters: { var_month: { required: true, pattern: "\\d\\d" } }, tasks: {} },
  });
  await expect(run("w")).rejects.toThrow("needs a value for var_month");
  await expect(run("w", { parameters: { var_month: "123" } })).rejects.toThrow('cannot be "123"');
  await expect(run("w", { parameters: { var_mnth: "01" } })).rejects.toThrow("no parameter var_mnth");
  expect(await listRuns(workspace, { limit: 1 })).toEqual([]);
});

describe("a kept value", () => {
  const parameters = { var_mark: { type: "number", value: 0 }, var_step: { type: "number", value: 1 } };
  const tasks = {
    note: append("<var_mark>"),
    move: query("SELECT :var_mark + :var_step", { to_parameter: "var_mark" }),
  };

  test("moves only with a plain run that succeeds", async () => {
    const { run, log, edit } = projectWith({
      w: { parameters, tasks },
      parent: { tasks: { go: call("w") } },
    });
    await run("w");
    await run("w", { parameters: { var_step: "10" } });
    await run("w", { executionDate: "2016-02-29" });
    await run("parent");
    edit({ w: { parameters, tasks: { ...tasks, gate: gate() } } });
    await run("w");
    await run("w");
    expect(await log()).toEqual(["0", "1", "1", "1", "1", "1"]);
  });

  test("is never replaced by an older run's", async () => {
    const { run, log, openGate, workspace } = projectWith({
      w: { parameters, tasks: { ...tasks, gate: gate() } },
    });
    const older = await run("w");
    await openGate();
    await run("w");
    await run("w");
    await (await resumeRun(workspace, older.id)).ended;
    await run("w");
    expect(await log()).toEqual(["0", "0", "1", "2"]);
  });

  test("is seen by the run that queued behind", async () => {
    const { run, log } = projectWith({ w: { parameters, tasks } });
    await Promise.all([run("w"), run("w"), run("w")]);
    expect(await log()).toEqual(["0", "1", "2"]);
  });
});

test("a busy child fails its parent when wait_if_running is off", async () => {
  const { run, workspace } = projectWith({
    w: { tasks: { go: call("slow", { wait_if_running: false }) } },
    slow: { tasks: { q: query(SLOW_SQL) } },
  });
  const stop = new AbortController();
  const { ended } = await startRun(workspace, { workflow: "slow" }, { signal: stop.signal });
  expect((await run("w")).error).toContain("is busy with run");
  stop.abort();
  expect((await ended).status).toBe("cancelled");
});

test("a secret is usable, survives a resume, and is nowhere in history", async () => {
  const [byDefault, given, derived] = ["default-s3cret", "given/s3cret'", "derived-s3cret"];
  const { run, root, workspace, openGate, log } = projectWith({
    w: {
      parameters: {
        var_a: { type: "secret", value: byDefault },
        var_b: { type: "secret" },
        var_c: { type: "secret" },
      },
      tasks: {
        derive: query("SELECT CONCAT('derived', SUBSTR(:var_a, 8))", { to_parameter: "var_c" }),
        echo: query("SELECT CAST(:var_b AS INT64)", {}, { on_error: "continue" }),
        shout: goto(true, { fail: "<var_a> <var_c>" }, { on_error: "continue" }),
        gate: gate(),
        go: call("child", { arguments: { var_plain: "<var_a><var_b><var_c>" } }),
      },
    },
    child: {
      parameters: { var_plain: {} },
      tasks: { note: query("SELECT CAST(LENGTH(:var_plain) AS STRING) AS line", { to_table: "ds.log" }) },
    },
  });
  const { id } = await run("w", { parameters: { var_b: given } });
  await openGate();
  const ended = await (await resumeRun(workspace, id)).ended;
  expect(await log()).toEqual([String((byDefault + given + derived).length)]);

  const seen = [JSON.stringify(await runTree(workspace, ended, 10))];
  for await (const { message } of runLogs(workspace, ended)) seen.push(message);
  const state = join(root, ".squall");
  for (const name of readdirSync(state).filter((name) => name.startsWith("journal")))
    seen.push(readFileSync(join(state, name), "latin1"));
  expect(seen.join()).toContain("***");
  expect(seen.join()).not.toContain("s3cret");
});

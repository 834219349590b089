import { describe, expect, test } from "vitest";
import { listRuns } from "../../src/app/runs/history.ts";
import { append, call, fail, goto, loop, parallel, projectWith, query, SLOW_SQL } from "./workflows.ts";

async function logOf(workflow, others = {}) {
  const project = projectWith({ w: workflow, ...others });
  const run = await project.run("w");
  expect(run.error).toBeNull();
  return project.log();
}

const COUNTER = { var_n: { type: "number", value: 0 } };
const increment = query("SELECT :var_n + 1", { to_parameter: "var_n" });

describe("jumps", () => {
  test("go back, go forward and exit", async () => {
    const tasks = {
      increment,
      note: append("<var_n>"),
      again: goto({ value: "<var_n>", less_than: 3 }, { jump: "increment" }),
      skip: goto(true, { jump: "last" }),
      skipped: append("skipped"),
      last: append("last"),
      disabled: append("disabled", { enabled: false }),
      leave: goto(true, { exit: true }),
      unreached: append("unreached"),
    };
    expect(await logOf({ parameters: COUNTER, tasks })).toEqual(["1", "2", "3", "last"]);
  });

  test("stop at a limit, even where errors are ignored", async () => {
    const { run } = projectWith({
      w: { tasks: { spin: goto(true, { jump: "spin" }, { on_error: "continue" }) } },
    });
    expect(await run("w")).toMatchObject({ status: "failed", error: expect.stringContaining("10000 times") });
  });

  test("leave a loop", async () => {
    const inner = { note: append("<var_i>"), out: goto({ value: "<var_i>", equals: 2 }, { jump: "end" }) };
    const tasks = {
      each: loop({ items: [1, 2, 3], as: "var_i" }, inner),
      skipped: append("skipped"),
      end: append("end"),
    };
    expect(await logOf({ tasks })).toEqual(["1", "2", "end"]);
  });
});

describe("a loop", () => {
  test("keeps a query's order, nests, and counts each loop from 1", async () => {
    const inner = loop(
      { items: ["a", "b"], as: "var_letter" },
      { note: append("<var_row[n]><var_letter><var_iterationid>") },
    );
    const tasks = {
      numbers: query("SELECT n FROM UNNEST([1, 3, 2]) n ORDER BY n DESC LIMIT 2"),
      each: loop(
        { table: "<var_numbers_output>", as: "var_row" },
        { inner, after: append("#<var_iterationid>") },
      ),
    };
    expect(await logOf({ tasks })).toEqual(["3a1", "3b2", "#1", "2a1", "2b2", "#2"]);
  });

  test("walks its table as it stood at the start", async () => {
    const tasks = {
      seed: append("x"),
      each: loop({ table: "ds.log", as: "var_row" }, { more: append("<var_row[1]>x") }),
    };
    expect(await logOf({ tasks })).toEqual(["x", "xx"]);
  });

  test.each([
    ["continue", ["1", "1 done", "2", "2 done", "3", "3 done", "end"]],
    ["skip_iteration", ["1", "1 done", "2", "3", "3 done", "end"]],
    ["leave_loop", ["1", "1 done", "2", "end"]],
  ])("with on_error: %s", async (on_error, expected) => {
    const inner = {
      first: append("<var_i>"),
      check: goto({ value: "<var_i>", equals: 2 }, { fail: "No." }),
      second: append("<var_i> done"),
    };
    expect(
      await logOf({
        tasks: { each: loop({ items: [1, 2, 3], as: "var_i", on_error }, inner), end: append("end") },
      }),
    ).toEqual(expected);
  });

  test("gives concurrent items their own values, and the last one's afterwards", async () => {
    const inner = {
      double: query("SELECT :var_i * 2", { to_parameter: "var_n" }),
      note: append("<var_i>:<var_n>"),
    };
    const items = [1, 2, 3, 4, 5, 6];
    const tasks = { each: loop({ items, as: "var_i", concurrency: 3 }, inner), end: append("end <var_n>") };
    expect((await logOf({ parameters: COUNTER, tasks })).sort()).toEqual([
      ...items.map((i) => `${i}:${i * 2}`),
      "end 12",
    ]);
  });
});

test("batches go depth first to each consumer, before the next step", async () => {
  const tasks = {
    letters: loop({ items: ["a", "b"] }, undefined),
    next_step: append("next"),
    upper: query("SELECT UPPER(:var_letters_output)", { to_parameter: "var_s" }, { input: "letters" }),
    second: append("second <var_letters_output>", { input: "letters" }),
    deep: append("deep <var_upper_output>", { input: "upper" }),
  };
  expect(await logOf({ parameters: { var_s: {} }, tasks })).toEqual([
    "deep A",
    "second a",
    "deep B",
    "second b",
    "next",
  ]);
});

describe("flow.parallel", () => {
  test("follows needs, and a branch sees only what it needs", async () => {
    const branches = {
      late: append("late <var_n>", { needs: ["increment"] }),
      increment,
      blind: append("blind <var_n>"),
    };
    const tasks = { both: parallel(branches, { concurrency: 1 }), end: append("end <var_n>") };
    expect(await logOf({ parameters: COUNTER, tasks })).toEqual(["late 1", "blind 0", "end 1"]);
  });

  test("lets begun branches end after a failure, and starts no other", async () => {
    const { run, log } = projectWith({
      w: { tasks: { both: parallel({ a: append("a"), b: fail(), c: append("c", { needs: "b" }) }) } },
    });
    expect((await run("w")).error).toContain("both/b: It broke.");
    expect(await log()).toEqual(["a"]);
  });
});

describe("a child", () => {
  const child = {
    parameters: {
      var_month: { value: "01" },
      var_kind: { value: "default" },
      var_shared: {},
      var_n: { type: "number", value: 41 },
    },
    tasks: { note: append("<var_month> <var_kind> <var_shared> <var_workflowID>"), increment },
  };

  test("takes arguments, defaults and inherited values, and gives outputs", async () => {
    const args = {
      arguments: { var_month: "08" },
      inherit: ["var_shared"],
      outputs: { var_n: "var_answer" },
    };
    const parameters = { var_shared: { value: "O'MALLEY " }, var_answer: { type: "number" } };
    const tasks = { go: call("child", args), end: append("<var_answer>") };
    expect(await logOf({ parameters, tasks }, { child })).toEqual(["08 default O'MALLEY  child", "42"]);
  });

  test("of a concurrent loop does not queue behind its siblings", async () => {
    const go = call("child", { arguments: { var_shared: "<var_i>" }, wait_if_running: false });
    expect(
      await logOf(
        { tasks: { each: loop({ items: [1, 2, 3], as: "var_i", concurrency: 3 }, { go }) } },
        { child },
      ),
    ).toHaveLength(3);
  });

  test("cannot be an ancestor, even by a name that is only known at run time", async () => {
    const { run } = projectWith({
      w: { parameters: { var_w: { value: "w" } }, tasks: { go: call("<var_w>") } },
    });
    expect((await run("w")).error).toContain("own ancestor");
  });

  test("takes no value as SQL code", async () => {
    const { run } = projectWith({
      w: {
        parameters: { var_text: { value: "1" } },
        tasks: { go: call("coded", { arguments: { var_code: "<var_text>" } }) },
      },
      coded: { parameters: { var_code: { type: "sql" } }, tasks: { q: query("SELECT <var_code>") } },
    });
    expect((await run("w")).error).toContain("is SQL code");
  });
});

describe("a failure", () => {
  test("can be ignored and then read", async () => {
    const tasks = {
      bad: fail({ on_error: "continue" }),
      note: append("<var_bad_failed> <var_bad_failure_message> <var_note_failed>"),
    };
    expect(await logOf({ tasks })).toEqual(["true It broke. false"]);
  });

  test("runs on_failure, and the run still fails", async () => {
    const { run, log } = projectWith({
      w: { tasks: { bad: fail() }, on_failure: { tell: append("<var_bad_failure_message>") } },
    });
    expect(await run("w")).toMatchObject({ status: "failed", error: "workflows/w.yml:3: bad: It broke." });
    expect(await log()).toEqual(["It broke."]);
  });

  test("is retried as often as asked, and a group's retry repeats no write", async () => {
    const inner = { note: append("once"), bad: fail({ retry: { attempts: 2 } }) };
    const { run, log } = projectWith({
      w: { tasks: { each: loop({ items: [1] }, inner, { retry: { attempts: 3, delay: "1ms" } }) } },
    });
    const failures = [];
    await run(
      "w",
      {},
      {
        observe: ({ entry }) =>
          entry?.task === "bad" && entry.status === "failed" && failures.push(entry.attempt),
      },
    );
    expect(failures).toEqual([1, 2, 3, 4, 5, 6]);
    expect(await log()).toEqual(["once"]);
  });

  test("by timeout cancels the job, and a child's too", async () => {
    const slow = query(SLOW_SQL, { to_table: "ds.log", write: "append" });
    const { run, log, workspace } = projectWith({
      w: {
        tasks: {
          first: append("first"),
          own: { ...slow, timeout: "200ms", on_error: "continue" },
          go: call("child", {}, { timeout: "200ms" }),
        },
      },
      child: { tasks: { slow } },
    });
    expect((await run("w")).error).toMatch(/go: It ran past its timeout/);
    expect((await listRuns(workspace, { workflow: "child", limit: 1 }))[0].status).toBe("cancelled");
    expect(await log()).toEqual(["first"]);
  });
});

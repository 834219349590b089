import { expect, test } from "vitest";
import { DAY, entry, idsOf } from "./fixture.ts";

export function historyContract(setUp) {
  test("searches runs, and finds the last, the active and the children", async () => {
    const { journal, history, create, finish, clock } = await setUp();
    await finish("old");
    await finish("child", { workflow: "inner", parentId: "old", rootId: "old" });
    clock.time += DAY;
    await finish("new", {}, "failed");
    await create("live", { environment: "prod" });
    const today = new Date(clock.time).toISOString();
    const search = async (filter) => idsOf(await journal.listRuns({ limit: 9, ...filter }));
    expect(await search({ since: today })).toEqual(["live", "new"]);
    expect(await search({ until: today, parentId: null })).toEqual(["old"]);
    expect(await search({ statuses: ["failed", "succeeded"], except: ["inner"] })).toEqual(["new", "old"]);
    expect(await search({ except: ["inner"] })).toEqual(["live", "new", "old"]);
    expect(await search({ except: ["inner"], limit: 2 })).toEqual(["live", "new"]);
    expect(await search({ except: [], limit: 1 })).toEqual(["live"]);
    expect(idsOf([...(await history.lastRuns("local", ["w", "none"])).values()])).toEqual(["new"]);
    expect(idsOf(await history.activeRuns(today, [])).sort()).toEqual(["live", "new"]);
    expect(idsOf(await history.activeRuns(today, ["old"])).sort()).toEqual(["live", "new", "old"]);
    expect(await history.countChildren(["old", "new"])).toEqual(new Map([["old", 1]]));
    expect(await history.countChildren([])).toEqual(new Map());
  });

  test("tallies a run's entries, its progress and what its family wrote", async () => {
    const { history, journal, create } = await setUp();
    const [first, second] = [[{ table: "b" }], [{ table: "a" }]];
    await journal.commit(await create("a"), {
      entries: [
        entry("x", 1, { task: "x", status: "running" }),
        entry("x[1]", 2, { kind: "item", status: "running" }),
        entry("x[1]/y", 3, { task: "y", outputs: first }),
        entry("x[2]", 4, { kind: "item", status: "running" }),
        entry("x[2]/y", 5, { task: "y", outputs: first }),
      ],
    });
    await journal.commit(await create("b", { parentId: "a", rootId: "a" }), {
      entries: [entry("z", 1, { outputs: second })],
    });
    await create("c");
    expect(await history.countInside("a", ["x", "none"])).toEqual(new Map([["x", { running: 2 }]]));
    expect(await history.tallyTasks("a")).toEqual([
      { task: "x", status: "running", address: "x", visits: 1 },
      { task: "y", status: "succeeded", address: "x[1]/y", visits: 2 },
    ]);
    expect(await history.listWrites("a", 9)).toEqual([
      { outputs: first, times: 2 },
      { outputs: second, times: 1 },
    ]);
    expect(Object.fromEntries(await history.progressOf(["a", "b", "c"], 2))).toEqual({
      a: { reached: 5, tasks: ["x", "x[1]"] },
      b: { reached: 1, tasks: [] },
      c: { reached: 0, tasks: [] },
    });
  });
}

import { describe, expect, test } from "vitest";
import { LEASE_MS, LeaseLostError } from "../../src/ports/journal.ts";
import { ageLeases } from "../support/leases.ts";

const END = { end: { status: "succeeded", error: null } };

function entry(address, sequence, status = "succeeded") {
  const parent = address.replace(/(\/[^/[]*|\[\d+\]|^[^/[]*)$/, "");
  return {
    generation: 1,
    entry: {
      address,
      parent,
      sequence,
      status,
      kind: "task",
      task: "t",
      function: "f",
      attempt: 1,
      startedAt: "",
    },
  };
}

/** What every journal must do. `open` takes a clock and gives fresh stores, with their `place`. */
export function journalContract(name, open) {
  async function setUp() {
    const clock = { time: Date.parse("2016-02-29"), now: () => clock.time };
    const { journal, metadata, place } = await open(clock);
    const age = (ms) => ageLeases(place, clock, ms);
    const defaults = {
      workflow: "w",
      environment: "local",
      origin: "manual",
      parentId: null,
      parameters: {},
      state: "",
    };
    const create = (id, run = {}) =>
      journal.createRun({ ...defaults, id, rootId: id, revision: { hash: "h", files: "" }, ...run });
    const run = async (id) => (await journal.getRun(id)).run;
    return { journal, metadata, age, create, run };
  }

  describe(`${name} journal`, () => {
    test("numbers runs for each workflow and environment, and lists the newest first", async () => {
      const { journal, create } = await setUp();
      await Promise.all([create("a"), create("b"), create("c", { environment: "prod" })]);
      await create("d", { workflow: "other" });
      const runs = await journal.listRuns({ environment: "local", limit: 9 });
      expect(runs.map(({ number }) => number)).toEqual([1, 2, 1]);
      expect(await journal.listRuns({ environment: "local", before: "d", limit: 9 })).toEqual(runs.slice(1));
    });

    test("shuts out a holder whose lease lapsed, and hands the run to one successor", async () => {
      const { journal, create, age, run } = await setUp();
      const late = await create("a");
      expect(await journal.acquire("a", "queued")).toBeUndefined();
      await age(LEASE_MS + 1);
      expect((await run("a")).status).toBe("interrupted");
      const rivals = await Promise.all([
        journal.acquire("a", "interrupted"),
        journal.acquire("a", "interrupted"),
      ]);
      expect(rivals.filter(Boolean)).toHaveLength(1);
      await expect(journal.commit(late, { entries: [entry("x", 1)] })).rejects.toThrow(LeaseLostError);
      expect(await journal.getEntry("a", "x")).toBeUndefined();
    });

    test("admits unrelated runs in turn, and a family as one", async () => {
      const { journal, create } = await setUp();
      const [first, second, third, sibling] = [
        await create("a"),
        await create("b"),
        await create("c"),
        await create("d", { rootId: "a" }),
      ];
      const admit = async (lease) => (await journal.admit(lease, 1)).kind;
      expect([await admit(first), await admit(second), await admit(sibling)]).toEqual([
        "admitted",
        "busy",
        "admitted",
      ]);
      await journal.commit(first, END);
      await journal.commit(sibling, END);
      expect([await admit(third), await admit(second)]).toEqual(["busy", "admitted"]);
    });

    test("blocks a queued run once the run ahead of it is interrupted", async () => {
      const { journal, create, age } = await setUp();
      await journal.admit(await create("a"), 1);
      const queued = await create("b");
      await age(LEASE_MS + 1);
      await journal.commit(queued, {});
      expect(await journal.admit(queued, 1)).toMatchObject({ kind: "blocked", by: { id: "a" } });
    });

    test("discards an entry with all that is inside it, and nothing else", async () => {
      const { journal, create } = await setUp();
      const lease = await create("a");
      await journal.commit(lease, {
        entries: ["x", "x[1]", "x[1]/y", "x2"].map((address, index) => entry(address, index + 1)),
      });
      await journal.commit(lease, { discard: ["x"] });
      expect((await journal.listEntries("a", { limit: 9 })).map(({ entry }) => entry.address)).toEqual([
        "x2",
      ]);
    });

    test("adds a child's usage to its ancestors", async () => {
      const { journal, create, run } = await setUp();
      await create("a");
      await create("b", { parentId: "a", rootId: "a" });
      const usage = { bytesProcessed: 2 ** 50, bytesBilled: 2, cost: 0.5 };
      await journal.commit(await create("c", { parentId: "b", rootId: "a" }), { usage });
      expect(await run("a")).toMatchObject(usage);
    });

    test("lists documents in the order of their last write", async () => {
      const { metadata } = await setUp();
      for (const key of ["a", "b", "c", "a"]) await metadata.put("things", key, key);
      expect([await metadata.delete("things", "c"), await metadata.delete("others", "b")]).toEqual([
        true,
        false,
      ]);
      expect((await metadata.list("things")).map(({ key }) => key)).toEqual(["b", "a"]);
    });
  });
}

import { expect, test } from "vitest";
import { atOnce, ending, idsOf, RIVALS } from "./fixture.ts";

export function alertsContract(setUp) {
  test("has one rival review each ending, and none review an ending that is past", async () => {
    const { alerts, journal, finish, clock } = await setUp();
    await finish("watched");
    for (const id of ["a", "b"]) await finish(id, { origin: "schedule" }, "failed");
    const [a, b] = await alerts.unreviewedRuns(9);
    expect((await atOnce(() => alerts.markReviewed(a))).filter(Boolean)).toHaveLength(1);
    clock.time += 1000;
    await journal.commit(await journal.acquire("b", "failed"), ending());
    expect(await alerts.markReviewed(b)).toBe(false);
    expect(await alerts.unreviewedRuns(9)).toMatchObject([{ id: "b", status: "succeeded" }]);
  });

  test("hands each alert to one rival at a time, until it is done with", async () => {
    const { alerts, clock } = await setUp();
    expect((await atOnce(() => alerts.add("0", "sealed"))).filter(Boolean)).toHaveLength(1);
    await atOnce((index) => alerts.add(String(index), "sealed"));
    expect(new Set(idsOf(await atOnce(() => alerts.claim(1000)))).size).toBe(RIVALS);
    expect(await alerts.claim(1000)).toBeUndefined();
    await atOnce((index) => alerts.release(String(index), index === 3 ? 5000 : undefined));
    clock.time += 4999;
    expect([await alerts.claim(1000), await alerts.countPending()]).toEqual([undefined, 1]);
    clock.time += 1;
    expect(await alerts.claim(1000)).toEqual({ id: "3", alert: "sealed", tries: 2 });
  });
}

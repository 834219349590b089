import { expect, test } from "vitest";
import { atOnce, entry, idsOf } from "./fixture.ts";

const question = (id) => ({
  id,
  runId: "a",
  rootId: "a",
  address: "ask",
  message: "Publish?",
  approvers: [],
});

/** What people tell a run while it goes. */
export function steeringContract(setUp) {
  test("keeps a task's newest question, and the first decision on it", async () => {
    const { journal, create } = await setUp();
    const { approvals } = journal;
    const lease = await create("a");
    await journal.commit(lease, { entries: [entry("ask", 1, { status: "running" })] });
    await approvals.ask(question("old"), lease);
    await atOnce(() => approvals.ask(question("new"), lease));
    const lost = { ...lease, token: "lost" };
    await expect(approvals.ask(question("old"), lost)).rejects.toThrow("lost its hold");
    expect(idsOf(await approvals.listOpen("local"))).toEqual(["new"]);
    expect(await approvals.get("old")).toBeUndefined();
    const decided = await atOnce((index) => approvals.decide("new", { approved: true, by: `user${index}` }));
    expect(decided.filter(Boolean)).toHaveLength(1);
    expect((await approvals.ask(question("new"), lease)).decision.by).toBe(`user${decided.indexOf(true)}`);
    expect(await approvals.listOpen("local")).toEqual([]);
  });

  test("takes one command for each pause of a debugged run", async () => {
    const { journal, create } = await setUp();
    const { debugSessions: sessions } = journal;
    await create("a");
    await atOnce(() => sessions.open("a", []));
    await sessions.pauseAt("a", { reason: "start" });
    expect(await sessions.command("a", 0, "continue")).toBe(false);
    expect((await atOnce(() => sessions.command("a", 1, "step_over"))).filter(Boolean)).toHaveLength(1);
    const breakpoints = [{ workflow: "w", kind: "task", name: "t" }];
    await sessions.setBreakpoints("a", breakpoints);
    expect(await sessions.open("a", [])).toMatchObject({ breakpoints, pauses: 1, command: "step_over" });
  });
}

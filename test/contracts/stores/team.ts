import { expect, test } from "vitest";
import { atOnce, RIVALS } from "./fixture.ts";

const admin = (name) => ({ name, kind: "person", role: "admin" });

export function teamContract(setUp) {
  test("gives a name to one rival, and never lets the last admins demote each other", async () => {
    const { accounts } = await setUp();
    expect(await accounts.any()).toBe(false);
    const added = await atOnce((index) => accounts.add(admin(index % 2 ? "Owner" : "owner")));
    expect(added.filter(Boolean)).toHaveLength(1);
    await accounts.add(admin("deputy"));
    const names = (await accounts.list()).map(({ name }) => name);
    await Promise.allSettled(names.map((name) => accounts.change(name, { role: "viewer" })));
    expect((await accounts.list()).map(({ role }) => role).sort()).toEqual(["admin", "viewer"]);
    const identity = { issuer: "https://id.example.com", subject: "1" };
    expect(await accounts.link(await accounts.login({ name: "DEPUTY" }), identity)).toBe(true);
    expect((await accounts.login(identity)).account.name).toBe("deputy");
  });

  test("finds a credential by its digest until it is removed, and counts every rival's attempt", async () => {
    const { accounts, credentials, attempts, clock } = await setUp();
    await accounts.add(admin("owner"));
    const token = { id: "t", kind: "token", account: "owner", epoch: 0, name: "ci" };
    await credentials.add("digest", { ...token, createdAt: "2016", expiresAt: null, usedAt: null });
    await credentials.markUsed("t");
    expect(await credentials.find("digest")).toMatchObject({ ...token, usedAt: "2016-02-29T00:00:00.000Z" });
    await credentials.remove("t");
    expect(await credentials.tokensOf("owner")).toEqual([]);

    const counted = await atOnce(() => attempts.count("owner", 1000));
    expect(new Set(counted.map(({ count }) => count)).size).toBe(RIVALS);
    await attempts.takeBack("owner");
    expect((await attempts.count("owner", 1000)).count).toBe(RIVALS);
    clock.time += 1000;
    expect((await attempts.count("owner", 1000)).count).toBe(1);
  });

  test("loses no rival's change of a rule, nor an entry of the audit log", async () => {
    const { rules, audit } = await setUp();
    expect((await rules.read()).workflows.size).toBe(0);
    await atOnce((index) =>
      rules.reviseWorkflow("w", (before) => ({
        sharedWith: [...(before?.sharedWith ?? []), `user${index}`],
      })),
    );
    expect((await rules.read()).workflows.get("w").sharedWith).toHaveLength(RIVALS);

    const event = { actor: "owner", action: "workflow.save", subject: "w\0", outcome: "begun" };
    const ids = (await atOnce(() => audit.append(event))).sort((a, b) => b - a);
    await audit.settle(ids[1], { outcome: "done" });
    expect(await audit.list({ action: "workflow", before: ids[0], limit: 2 })).toMatchObject([
      { ...event, id: ids[1], outcome: "done" },
      { ...event, id: ids[2] },
    ]);
  });

  test("gives the project's next revision to one rival", async () => {
    const { projects } = await setUp();
    const appended = await atOnce((index) =>
      projects.append({
        number: 1,
        manifest: `m${index}`,
        code: "c",
        added: new Map([[`h${index}`, "sealed"]]),
        dropped: [],
      }),
    );
    const winner = appended.indexOf(true);
    expect(appended.filter(Boolean)).toHaveLength(1);
    expect(await projects.newestAfter(0)).toEqual({ number: 1, manifest: `m${winner}`, code: "c" });
    expect(await projects.digests()).toEqual(new Set(["c", `h${winner}`]));
    expect(await projects.blobs([`h${winner}`, "none"])).toEqual(new Map([[`h${winner}`, "sealed"]]));
  });
}

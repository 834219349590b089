import { describe, expect, test } from "vitest";
import {
  callChild,
  callCrm,
  create,
  failure,
  refusal,
  save,
  select,
  share,
  teamWithCrm,
  teamWithWorker,
  workflow,
} from "./team.ts";

const TEAMS = { SQLite: teamWithCrm, ...(process.env.SQUALL_LONG && { PostgreSQL: teamWithWorker }) };

const FAILS = select("SELECT ERROR('no')");
const declare = (parameters) => ({ parameters });
const resume = (who, { id }) => who.call("POST", `/api/runs/${id}/resume`, {});

describe.each(Object.entries(TEAMS))("on %s", (_, openTeam) => {
  test("a child that runs as its owner hands back results, and no secret", async () => {
    const { trusted, other, administer } = await openTeam();
    const held = declare({ var_key: { type: "secret", value: "s3cret-value" }, var_total: { value: "7" } });
    await create(trusted, workflow("lent", select(), held), { sharedWith: ["other"] });
    await administer("lent", { runAsOwner: true });
    const taking = (from) =>
      workflow(
        "taker",
        { ...callChild("lent", {}, { [from]: "var_mine" }), ...FAILS },
        declare({ var_mine: {} }),
      );

    await create(other, taking("var_key"));
    expect(await other.run("taker")).toMatchObject(failure("secret var_key in local is not open to other"));
    await save(other, "taker", taking("var_total"));
    const run = await other.run("taker");
    expect((await other.get(`/api/runs/${run.id}/entry?address=child`)).status).toBe("succeeded");

    await save(other, "taker", taking("var_key"));
    await other.ok("POST", `/api/runs/${run.id}/resume`, { from: "child" });
    expect(await other.ended(run)).toMatchObject(failure("secret var_key"));
  });

  test("an editor's child cannot write the command of a developer's parent", async () => {
    const { developer, other } = await openTeam();
    await create(other, workflow("helper", select(), declare({ var_out: { value: "true" } })), {
      sharedWithAll: true,
    });
    const shell = { function: "typhoon.shell.run", args: { command: "<var_command>" } };
    const tasks = { ...callChild("helper", {}, { var_out: "var_command" }), shell };
    await create(developer, workflow("coded", tasks, declare({ var_command: { type: "sql" } })));
    expect(await developer.run("coded")).toMatchObject(failure("other has the role editor"));

    const record = declare({ var_row: { type: "record", choices: ['{"a": "b"}'] } });
    const { problems } = await other.ok("POST", "/api/drafts/check", {
      text: workflow("r", select(), record),
    });
    expect(JSON.stringify(problems)).toContain("cannot have choices");
  });

  test("a child that is resumed by itself is still held to its owner's rights, and so are its children", async () => {
    const { trusted, other, calls } = await openTeam();
    await create(trusted, workflow("caller", callCrm()), { sharedWithAll: true });
    await create(other, workflow("helper", FAILS), { sharedWithAll: true });
    await create(
      trusted,
      workflow("parent", { child: { ...callChild("helper").child, on_error: "continue" } }),
    );
    const parent = await trusted.run("parent");
    const [child] = await trusted.get(`/api/runs?parent=${parent.id}`);
    expect([parent.status, child.status]).toEqual(["succeeded", "failed"]);

    await save(other, "helper", workflow("helper", { ...select(), ...callChild("caller") }));
    await resume(trusted, child);
    expect(await trusted.ended(child)).toMatchObject(failure("not open to other"));
    expect(calls).toEqual([]);
  });

  test("a delegate cannot edit a child, or an alert, into the rights that its owner lends unseen", async () => {
    const { trusted, other } = await openTeam();
    await create(trusted, workflow("leaf", select()), { delegates: ["other"] });
    await create(trusted, workflow("branch", callChild("leaf")));
    await create(trusted, workflow("job", callChild("branch"), { schedule_interval: "0 0 1 1 *" }));
    await trusted.ok("PUT", "/api/schedules/job", { on: true });
    expect(await save(other, "leaf", workflow("leaf", callCrm()))).toMatchObject(
      refusal("not open to other"),
    );

    const alerting = (sql) => workflow("leaf", select(sql), { alerts: { webhook: "crm" } });
    expect(await save(other, "leaf", alerting())).toMatchObject(refusal("not open to other"));
    expect((await save(trusted, "leaf", alerting())).status).toBe(200);
    expect((await save(other, "leaf", alerting("SELECT 2"))).status).toBe(200);

    await create(
      other,
      workflow("mute", select(), { schedule_interval: "@daily", alerts: { webhook: "crm" } }),
    );
    expect(await other.call("PUT", "/api/schedules/mute", { on: true })).toMatchObject(
      refusal("connection crm"),
    );
  });

  test("the debugger shows nothing of what runs on borrowed rights", async () => {
    const { trusted, other, administer } = await openTeam();
    await create(trusted, workflow("inner", select()));
    await create(trusted, workflow("lent", callChild("inner")), { sharedWith: ["other"] });
    await administer("lent", { runAsOwner: true });
    expect(await other.call("POST", "/api/workflows/lent/debug", {})).toMatchObject(
      refusal("may not manage"),
    );

    await create(other, workflow("parent", { ...callChild("lent"), ...select() }));
    const breakpoints = [{ workflow: "inner", kind: "task", name: "ask" }];
    const run = await other.ok("POST", "/api/workflows/parent/debug", { breakpoints });
    const path = `/api/runs/${run.id}/debugger`;
    const pauseNumber = async (number) => {
      await expect.poll(async () => (await other.get(path)).pauses, { timeout: 20_000 }).toBe(number);
      return (await other.get(path)).pause;
    };
    await pauseNumber(1);
    await other.ok("POST", `${path}/commands`, { command: "step_into", pauses: 1 });
    expect((await pauseNumber(2)).stack).toMatchObject([{ workflow: "parent", task: "ask" }]);
    await other.ok("POST", `/api/runs/${run.id}/cancel`);
  });

  test("an old run opens no way to rights that came later, or to a secret that has been edited out", async () => {
    const { trusted, other, developer, administer } = await openTeam({
      "squall.yml": "environments: { local: { parameters: { var_key: s3cret-value } } }",
    });
    await create(trusted, workflow("lent", FAILS), { sharedWith: ["other"] });
    const own = await other.run("lent");
    await administer("lent", { runAsOwner: true });
    const attempts = (run) =>
      Promise.all([resume(other, run), other.call("POST", `/api/runs/${run.id}/alone`, { task: "ask" })]);
    expect(await attempts(own)).toMatchObject([refusal("may not manage"), refusal("may not manage")]);

    await create(developer, workflow("keyed", FAILS, declare({ var_key: { type: "secret" } })), {
      delegates: ["other"],
    });
    const keyed = await developer.run("keyed");
    await save(other, "keyed", workflow("keyed", select()));
    expect(await attempts(keyed)).toMatchObject([refusal("secret var_key"), refusal("secret var_key")]);
  });

  test("a hub tells nothing of a run that may not be viewed", async () => {
    const { trusted, other } = await openTeam();
    await create(trusted, workflow("private", select("SELECT ERROR('the merger is off')")));
    const { id } = await trusted.run("private");
    await create(other, workflow("nosy", { wait: { function: "flow.hub", args: { runs: id } } }));
    expect(await other.run("nosy")).toMatchObject(failure("no such run"));
    await share(trusted, "private", { sharedWith: ["other"] });
    expect(await other.run("nosy")).toMatchObject(failure("the merger is off"));
  });

  test("history masks an environment's secret, though the workflow calls it a string", async () => {
    const { developer, viewer } = await openTeam({
      "squall.yml": "environments: { local: { parameters: { var_key: s3cret-value } } }",
      "workflows/honest.yml": workflow("honest", select(), declare({ var_key: { type: "secret" } })),
      "workflows/careless.yml": workflow(
        "careless",
        select("SELECT ERROR(:var_key)"),
        declare({ var_key: {} }),
      ),
    });
    const seen = [];
    for (const idempotencyKey of [undefined, "once"]) {
      const run = await developer.ok("POST", "/api/runs", { workflow: "careless", idempotencyKey });
      const ended = await viewer.ended(run);
      expect(ended).toMatchObject({ ...failure("***"), parameters: { var_key: "***" } });
      seen.push(run, ended, await viewer.get(`/api/runs/${run.id}/logs`));
    }
    expect(JSON.stringify(seen)).not.toContain("s3cret");
  });
});

import { ageLeases } from "../../support/leases.ts";
import { storesAt } from "../../support/postgres.ts";

export const DAY = 86_400_000;

/** As many as a process has connections, so that on PostgreSQL they truly overlap. */
export const RIVALS = 10;

export const atOnce = (work) => Promise.all(Array.from({ length: RIVALS }, (_, index) => work(index)));

export const idsOf = (things) => things.map(({ id }) => id);

export const ending = (status = "succeeded") => ({ end: { status, error: null } });

export function entry(address, sequence, facts = {}) {
  const parent = address.replace(/(\/[^/[]*|\[\d+\]|^[^/[]*)$/, "");
  const usual = { status: "succeeded", kind: "task", task: "t", function: "f", attempt: 1, startedAt: "" };
  return { generation: 1, entry: { address, parent, sequence, ...usual, ...facts } };
}

export const queued = (id, facts = {}) => ({
  ...{ id, workflow: "w", environment: "local", origin: "schedule", state: "" },
  ...facts,
});

/** The stores at a place, on a clock that stands still, with shorthands for runs. */
export function setUpAt(place) {
  const clock = { time: Date.parse("2016-02-29"), now: () => clock.time };
  const stores = storesAt(place, clock);
  const { journal } = stores;
  const create = (id, run = {}) =>
    journal.createRun({
      ...queued(id, { origin: "manual", parentId: null, rootId: id, parameters: {} }),
      revision: { hash: "h", files: "" },
      ...run,
    });
  return {
    ...stores,
    clock,
    create,
    age: (ms) => ageLeases(place, clock, ms),
    run: async (id) => (await journal.getRun(id))?.run,
    finish: async (id, run = {}, status = "succeeded") =>
      journal.commit(await create(id, run), ending(status)),
  };
}

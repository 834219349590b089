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

/** Fresh stores on a clock that stands still, with shorthands for runs. */
export async function setUp(open) {
  const clock = { time: Date.parse("2016-02-29"), now: () => clock.time };
  const stores = await open(clock);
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
    run: async (id) => (await journal.getRun(id))?.run,
    finish: async (id, run = {}, status = "succeeded") =>
      journal.commit(await create(id, run), ending(status)),
  };
}

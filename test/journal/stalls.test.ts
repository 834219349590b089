import { expect, onTestFinished, test, vi } from "vitest";
import { LEASE_MS } from "../../src/ports/journal.ts";
import { ageLeases } from "../support/leases.ts";
import { PLACES, storesAt } from "../support/postgres.ts";

test("after a stall that it did not see, a process gives holders time to come back", async () => {
  const place = await PLACES.PostgreSQL();
  const { queue, journal } = storesAt(place);
  const run = { id: "run", environment: "local", workflow: "job", origin: "api", state: "" };
  await queue.enqueue([run]);
  await journal.acquire(run.id, "queued");
  await ageLeases(place, {}, 0);
  await queue.abandonedRuns();
  await ageLeases(place, {}, LEASE_MS);
  vi.setSystemTime(Date.now() + LEASE_MS);
  onTestFinished(() => void vi.useRealTimers());
  expect(await queue.abandonedRuns()).toEqual([]);
  await expect.poll(() => queue.abandonedRuns(), { timeout: 30_000 }).toHaveLength(1);
});

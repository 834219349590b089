import { setTimeout as sleep } from "node:timers/promises";
import { REAP_EVERY_MS, RETURN_MS } from "../../src/adapters/sql-journal/runs/leases.ts";
import { query } from "./postgres-server.ts";

/** Lets time pass for the leases at a place, by whichever clock judges them there. */
export async function ageLeases(place, clock, ms) {
  clock.time += ms;
  if (typeof place === "string") return;
  const [{ uptime }] = await query(
    place.url,
    "SELECT date_part('epoch', now() - pg_postmaster_start_time()) * 1000 AS uptime",
  );
  await sleep(Math.max(REAP_EVERY_MS, RETURN_MS - uptime));
  await query(place.url, "UPDATE runs SET lease_expires_at = lease_expires_at - $1", [ms]);
}

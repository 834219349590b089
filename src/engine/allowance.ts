import type { Job } from "../ports/warehouse-jobs.ts";
import type { Family, Frame } from "./context.ts";
import { storedRun } from "./run-state.ts";

const POLL_MS = 200;

const capOf = ({ services }: Family): number | undefined =>
  services.environment.bigquery?.maximumBytesBilledPerRun;

/** What a task's job may bill. Where a family is spread over workers, its jobs share the cap through the journal. */
export function allowanceFor({ walk: { family, run, recorder }, address }: Frame): Job["allowance"] {
  const cap = capOf(family);
  if (cap === undefined) return undefined;
  const { journal, clock } = family.services;
  const claim = async (bytes: number, signal?: AbortSignal): Promise<number> => {
    for (; !signal?.aborted; await clock.sleep(POLL_MS)) {
      const free = await journal.claimBytes(recorder.lease, { rootId: run.rootId, address, bytes, cap });
      if (free !== undefined) return free;
      await recorder.commit();
    }
    return 0;
  };
  return { run: run.rootId, bytes: cap - family.bytesBilled, claim: family.host?.team && claim };
}

/** Takes in what members of the family have billed on other workers. */
export async function catchUpOnBytes(family: Family, rootId: string): Promise<void> {
  if (capOf(family) === undefined) return;
  const { run } = await storedRun(family.services, rootId);
  family.bytesBilled = Math.max(family.bytesBilled, run.bytesBilled);
}

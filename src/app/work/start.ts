import { formatCount } from "../../model/units.ts";
import { STOP_GRACE_MS } from "../../model/worker.ts";
import { Studio, type StudioOptions } from "../studio/studio.ts";
import { announce } from "./presence.ts";
import type { Routine } from "./routine.ts";

/** A process that only works on runs. Gives the way to stop it, which resolves to whether all its work has ended. */
export async function startWorker(options: StudioOptions): Promise<() => Promise<boolean>> {
  const studio = new Studio({ ...options, projectInDatabase: true });
  const { worker } = studio;
  let presence: Routine | undefined;
  const stop = async (): Promise<boolean> => {
    if (worker.runCount > 0) studio.notice(`Handing over ${formatCount(worker.runCount, "run")}.`);
    const [isIdle] = await Promise.all([worker.stop(STOP_GRACE_MS), presence?.stop()]);
    if (isIdle) await studio.close();
    return isIdle;
  };
  try {
    await worker.serve({ isGuest: true });
    if (options.database) presence = announce(studio, ["worker"]);
  } catch (error) {
    await stop();
    throw error;
  }
  return stop;
}

import type { Workspace } from "../workspace.ts";
import { refuseAwayFromHome, settleHome } from "./homes.ts";
import type { DataServices } from "./services.ts";

/**
 * Queueing or cancelling a run seldom needs the environment's data, so a server may do it where a local one's is not.
 * There, any call on the data is refused.
 */
export async function dataIfAtHand(workspace: Workspace): Promise<DataServices> {
  if (await settleHome(workspace)) return workspace.data();
  const absent = <Port extends object>(): Port =>
    new Proxy({} as Port, { get: () => () => refuseAwayFromHome(workspace) });
  return { warehouse: absent(), objectStore: absent() };
}

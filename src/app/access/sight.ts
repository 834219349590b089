import pLimit from "p-limit";
import type { Actor } from "../../model/access.ts";
import { SquallError } from "../../model/errors.ts";
import type { Run } from "../../model/run.ts";
import type { Studio } from "../studio/studio.ts";
import type { ServerEvent } from "../studio/views/project.ts";
import { Pass } from "./pass.ts";
import { toUseEnvironment } from "./policy.ts";

// For what tells of all environments at once.

export function maySeeRuns(studio: Studio, pass: Pass, of: Pick<Run, "workflow" | "environment">): boolean {
  if (pass.isAdmin) return true;
  try {
    return (
      pass.mayView(of.workflow) && pass.may(toUseEnvironment(studio.workspace(of.environment).environment))
    );
  } catch (error) {
    // Its environment has left squall.yml, or that file is broken.
    if (error instanceof SquallError) return false;
    throw error;
  }
}

/** A listener that passes on, in order, the events that the actor may see when each happens. */
export function onlyFor(
  studio: Studio,
  actor: Actor,
  send: (event: ServerEvent) => Promise<void>,
): (event: ServerEvent) => void {
  const inTurn = pLimit(1);
  let latest: Promise<Pass | undefined> | undefined;
  return (event) => {
    // Events come in bursts, and one reading of the rules serves each burst.
    if (!latest) setImmediate(() => (latest = undefined));
    latest ??= Pass.of(actor, studio.stores).catch(() => undefined);
    void inTurn(async (reading: Promise<Pass | undefined>) => {
      const pass = await reading;
      if (event.type !== "run" || (pass && maySeeRuns(studio, pass, event.run))) await send(event);
    }, latest);
  };
}

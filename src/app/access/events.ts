import pLimit from "p-limit";
import type { Actor } from "../../model/access.ts";
import type { Studio } from "../studio/studio.ts";
import type { ServerEvent } from "../studio/views/project.ts";
import { Pass } from "./pass.ts";
import { toUseEnvironment } from "./policy.ts";

/** A listener that passes on, in order, the events that the actor may see when each happens. */
export function onlyFor(
  studio: Studio,
  actor: Actor,
  send: (event: ServerEvent) => Promise<void>,
): (event: ServerEvent) => void {
  const inTurn = pLimit(1);
  let latest: Promise<Pass> | undefined;

  async function passOn(event: ServerEvent, reading: Promise<Pass>): Promise<void> {
    const pass = await reading;
    if (event.type === "run" && !pass.isAdmin) {
      const { workflow, environment } = event.run;
      pass.require({ to: "view", workflow }, toUseEnvironment(studio.workspace(environment).environment));
    }
    await send(event);
  }

  return (event) => {
    // Events come in bursts, and one reading of the rules serves each burst.
    if (!latest) setImmediate(() => (latest = undefined));
    latest ??= Pass.of(actor, studio.stores);
    // An event that is refused, or cannot be judged, is left out.
    Promise.all([latest, inTurn(passOn, event, latest)]).catch(() => {});
  };
}

import { posix } from "node:path";
import pLimit from "p-limit";
import { isWorkflowPath, type Library } from "../../compile/library.ts";
import type { Actor } from "../../model/access.ts";
import { SquallError } from "../../model/errors.ts";
import type { Run } from "../../model/run.ts";
import type { Studio } from "../studio/studio.ts";
import type { ServerEvent } from "../studio/views/project.ts";
import { Pass } from "./pass.ts";
import { toUseEnvironment } from "./policy.ts";

// For what tells of all workflows or environments at once.

/** The files of workflows that the caller may not view, deleted ones too, and the SQL that only those use. */
export function hiddenFiles(library: Library, pass: Pass): (path: string) => boolean {
  const names = new Set(pass.hiddenWorkflows());
  const verdicts = new Map<string, boolean>();
  for (const { name, sources } of names.size > 0 ? library.all() : []) {
    for (const path of Object.keys(sources))
      verdicts.set(path, names.has(name) && (verdicts.get(path) ?? !path.startsWith("components/")));
  }
  return (path) => verdicts.get(path) ?? (isWorkflowPath(path) && names.has(posix.parse(path).name));
}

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
      const seen = event.type === "ready" ? event : pass && asSeenBy(studio, pass, event);
      if (seen) await send(seen);
    }, latest);
  };
}

function asSeenBy(
  studio: Studio,
  pass: Pass,
  event: Exclude<ServerEvent, { type: "ready" }>,
): ServerEvent | undefined {
  if (event.type === "run") return maySeeRuns(studio, pass, event.run) ? event : undefined;
  const isHidden = hiddenFiles(studio.workflows().library, pass);
  return { ...event, paths: event.paths.filter((path) => !isHidden(path)) };
}

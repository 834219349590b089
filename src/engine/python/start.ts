import type { Library } from "../../compile/library.ts";
import { Problems } from "../../compile/problems.ts";
import { usesPython } from "../../compile/python-uses.ts";
import { SquallError } from "../../model/errors.ts";
import type { Reach } from "../../ports/connections.ts";
import type { Family, Walk } from "../context.ts";
import type { Recorder } from "../recorder.ts";
import { Halt } from "../stops.ts";
import { PythonSession, pythonInterval } from "./session.ts";

export const sessionFor = (
  family: Family,
  recorder: Recorder,
  library: Library,
  reach?: Reach,
): PythonSession =>
  new PythonSession({
    host: family.services.python,
    modules: library.pythonModules(),
    reach,
    secrets: family.secrets,
    show: (stream, text) => family.observe({ type: "output", run: recorder.run, stream, text }),
    drained: family.drained,
    log: (level, address, message) => recorder.log(level, address, message),
  });

/** Starts Python if the workflow holds any, so that bad syntax or a missing function stops it before any task. */
export async function startPython(
  { plan, python, recorder }: Walk,
  time: number,
  signal: AbortSignal,
): Promise<void> {
  if (!usesPython(plan)) return;
  const { startedAt, createdAt } = recorder.run;
  const interval = pythonInterval(plan, time, Date.parse(startedAt ?? createdAt));
  try {
    await python.refuseIfLackingPackages();
    const problems = new Problems();
    problems.addAll(await python.define(plan, interval, { signal }));
    problems.throwIfAny();
  } catch (error) {
    signal.throwIfAborted();
    // Nothing has been done, so an interrupted run is no more settled than it was.
    throw error instanceof SquallError ? new Halt(python.mask(error.message), error.remedy ?? "") : error;
  }
}

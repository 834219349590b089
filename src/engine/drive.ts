import { setMaxListeners } from "node:events";
import { Library } from "../compile/library.ts";
import type { Plan } from "../compile/plan.ts";
import { PREVIOUS_TIME } from "../expression/built-ins.ts";
import { ConflictError, explain, SquallError } from "../model/errors.ts";
import { type Run, type RunStatus, UNWATCHED_ORIGINS } from "../model/run.ts";
import { integerValue, type Value } from "../model/value.ts";
import { type Commit, UNPINNED } from "../ports/journal.ts";
import { planToWalk } from "./alone/plan.ts";
import { clearToWalk } from "./clearance.ts";
import type { Family, Frame, Walk } from "./context.ts";
import { blockedBy } from "./create.ts";
import { SessionDebugger } from "./debugger/debugger.ts";
import { walkWithHandlers } from "./on-failure.ts";
import { keptNames, readKept, rootScope, showValues, startingValues } from "./parameters.ts";
import { sessionFor, startPython } from "./python/start.ts";
import { Recorder } from "./recorder.ts";
import { type HeldRun, type RunState, sealRevision, sealState, storedRun } from "./run-state.ts";
import type { Scope } from "./scope.ts";
import { Cancelled, Halt } from "./stops.ts";
import { pause } from "./waiting.ts";

export interface DriveOptions {
  readonly signal?: AbortSignal;
  /** The workflows above this one, outermost first. */
  readonly callers?: readonly string[];
  /** When false, a busy workflow fails the run. */
  readonly queue?: boolean;
}

/** A run asks for a slot often at first, since most waits are short. */
const QUEUE_POLL_MS = { first: 10, longest: 500 };

/** Takes a held run from the queue to its end, and gives it as it ended. */
export async function drive(family: Family, held: HeldRun, options: DriveOptions = {}): Promise<Run> {
  const { run, lease } = held;
  const { signal } = options;
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const cancel = (): void => {
    controller.abort(new Cancelled("The run was cancelled."));
    // Should the process die before the run has stopped, no server may go on with it.
    if (!run.parentId) family.services.journal.requestCancel(run.id).catch(() => {});
  };
  signal?.addEventListener("abort", cancel);
  if (signal?.aborted) cancel();

  const sequence = held.resumedFrom ? await family.services.journal.lastSequence(run.id) : 0;
  const recorder = new Recorder(family, lease, run, sequence, (reason) => controller.abort(reason));
  try {
    await recorder.commit(
      await walkToEnd({ family, run, recorder }, held, { ...options, signal: controller.signal }),
    );
  } finally {
    recorder.close();
    signal?.removeEventListener("abort", cancel);
  }
  return announce({ family, run, recorder });
}

/** What a run has before it gets its slot. */
type Footing = Pick<Walk, "family" | "run" | "recorder">;

/** Gives the commit that ends the run. */
async function walkToEnd(
  footing: Footing,
  held: HeldRun,
  { signal, callers = [], queue = true }: DriveOptions & { signal: AbortSignal },
): Promise<Commit> {
  const { family, recorder } = footing;
  let { state } = held;
  let isAdmitted = false;
  let python: Walk["python"] | undefined;
  try {
    for (const secret of state.secrets) family.secrets.add(secret);
    const { hasWaited } = await waitForSlot(footing, held.plan, signal, queue);
    isAdmitted = true;
    if (state.fault) throw new SquallError(state.fault);
    const { plan: whole, revision } = hasWaited && held.reload ? await held.reload() : held;
    const plan = planToWalk(whole, state.alone);
    if (state.breakpoints) family.debugger = new SessionDebugger(family, held.run.id, state.breakpoints);
    const library = Library.of(revision);
    const { runUser, reach } = await clearToWalk(family.services, { ...held, plan }, callers);
    python = sessionFor(family, recorder, library, reach);
    const run = { ...footing.run, runUser };
    const walk = { ...footing, run, reach, plan, callers, library, python, generation: state.generation };
    const start = state.start ?? (await fixStart(walk, state));
    state = { ...state, start };
    const scope = await begin(walk, { ...held, revision }, state, start);
    await startPython(walk, start.time, signal);
    const frame: Frame = { walk, scope, signal, address: "", parent: "", siblings: [], ignoreErrors: false };
    scope.absorb(Object.entries(state.alone?.values ?? {}));
    await walkWithHandlers({ ...frame, batch: state.alone?.batch }, state.failures + 1);
    return succeed(walk, state, scope);
  } catch (error) {
    const status = statusAfter(error, held, isAdmitted);
    const message = family.secrets.mask(explain(error));
    recorder.log(
      status === "failed" ? "error" : "warning",
      "",
      `${ENDINGS[status] ?? "Stopped"}: ${message}`,
    );
    const failures = state.failures + Number(status === "failed" && !(error instanceof Halt));
    return { end: { status, error: message }, state: sealState(family.services, { ...state, failures }) };
  } finally {
    await python?.close();
  }
}

const ENDINGS: Partial<Record<RunStatus, string>> = { failed: "Failed", needs_attention: "Needs attention" };

function statusAfter(error: unknown, { resumedFrom }: HeldRun, isAdmitted: boolean): RunStatus {
  if (error instanceof Halt) return error.status ?? resumedFrom ?? "failed";
  // A resumed run that never left the queue is no more settled than it was.
  if (!isAdmitted) return resumedFrom ?? "cancelled";
  return error instanceof Cancelled ? "cancelled" : "failed";
}

async function waitForSlot(
  { family, recorder, run }: Footing,
  plan: Plan,
  signal: AbortSignal,
  queue: boolean,
): Promise<{ hasWaited: boolean }> {
  // With nobody there to start it again, a run waits for the one in its way to be settled.
  const outwaitsBlock = run.origin === "backfill" || UNWATCHED_ORIGINS.includes(run.origin);
  for (let asked = 0; ; asked++) {
    signal.throwIfAborted();
    const admission = await family.services.journal.admit(recorder.lease, plan.maxConcurrentRuns);
    if (admission.kind === "admitted") return { hasWaited: asked > 0 };
    if (admission.kind === "blocked" && !outwaitsBlock) throw blockedBy(admission.by);
    const obstacle =
      admission.kind === "blocked"
        ? explain(blockedBy(admission.by))
        : `${plan.name} is busy with run ${admission.behind.id} (max_concurrent_runs is ${plan.maxConcurrentRuns}).`;
    if (!queue) throw new ConflictError(obstacle, "Set wait_if_running to queue behind it.");
    if (asked === 0) recorder.log("warning", "", `Queued: ${obstacle}`);
    await pause(family, Math.min(QUEUE_POLL_MS.first * 2 ** asked, QUEUE_POLL_MS.longest), signal);
  }
}

type Start = NonNullable<RunState["start"]>;

/** Only after the queue, so that a run sees the watermark of the one that it waited for. */
async function fixStart({ family: { services }, plan }: Walk, { executionTime }: RunState): Promise<Start> {
  return { time: executionTime ?? services.clock.now(), kept: await readKept(services, plan.name) };
}

async function begin(
  walk: Walk,
  { resumedFrom, revision }: HeldRun,
  state: RunState,
  { time, kept }: Start,
): Promise<Scope> {
  const { family, plan, run, recorder } = walk;
  const values = startingValues(walk, state.arguments, kept);
  await recorder.commit({
    state: sealState(family.services, state),
    parameters: showValues(family, values),
    runUser: run.runUser,
    revision: run.revision === UNPINNED ? sealRevision(family.services, revision) : undefined,
  });
  await announce(walk);
  recorder.log(
    "info",
    "",
    resumedFrom ? `Resumed after it was ${resumedFrom.replace("needs_", "in need of ")}.` : "Started.",
  );
  return rootScope(plan, values, kept, { ...plan, workflow: plan.name, number: run.number, time });
}

function succeed({ family, plan, run, recorder }: Walk, state: RunState, scope: Scope): Commit {
  const { services } = family;
  const valuesOf = (names: Iterable<string>): [string, Value][] =>
    [...names].map((name) => [name, scope.get(name) as Value]);
  const changed = [...keptNames(plan)].filter((name) => scope.assigned.has(name));
  if (state.keepsNothing && changed.length > 0) {
    const level = run.parentId ? "info" : "warning";
    recorder.log(
      level,
      "",
      `This run does not keep ${changed.join(", ")} for the next, because ${state.keepsNothing}.`,
    );
  }
  const kept = state.keepsNothing
    ? []
    : [...valuesOf(changed), [PREVIOUS_TIME, integerValue(state.start?.time ?? 0)]];
  const final = Object.fromEntries(valuesOf(plan.parameters.keys()));
  recorder.log("info", "", "Succeeded.");
  return {
    end: { status: "succeeded", error: null },
    state: sealState(services, { ...state, final, secrets: family.secrets.list() }),
    keep: Object.fromEntries(kept.map(([name, value]) => [name, services.vault.seal(JSON.stringify(value))])),
  };
}

async function announce({ family, recorder, run: { id } }: Footing): Promise<Run> {
  const { run } = await storedRun(family.services, id);
  recorder.run = run;
  family.observe({ type: "status", run });
  return run;
}

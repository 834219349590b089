import { parameterOf } from "../compile/check-calls.ts";
import { callsAncestor, type Library } from "../compile/library.ts";
import type { Plan, Task } from "../compile/plan.ts";
import { SquallError } from "../model/errors.ts";
import { LIVE_STATUSES, type Run, UNSETTLED_STATUSES } from "../model/run.ts";
import { stringValue, type Value } from "../model/value.ts";
import type { StoredRun } from "../ports/journal.ts";
import { TypedArgument } from "../tasks/fields.ts";
import type { executeWorkflow } from "../tasks/flow/execute-workflow.ts";
import type { ArgsOf, TaskResult } from "../tasks/task-function.ts";
import type { Frame, Walk } from "./context.ts";
import { createRun } from "./create.ts";
import { drive } from "./drive.ts";
import { type Attempt, digest, type Work } from "./once.ts";
import { acceptAll, lookupIn, type Values } from "./parameters.ts";
import { reopen } from "./reopen.ts";
import { type HeldRun, openState, storedRun } from "./run-state.ts";
import { FinalError, Halt } from "./stops.ts";

type Args = ArgsOf<typeof executeWorkflow>;

const POLL_MS = 200;

/**
 * A task has one child, whose ID follows from its address. A retry or a resume goes on with that child,
 * since a fresh one would repeat what it had finished.
 */
export function childWork(frame: Frame, task: Task, args: Args): Work {
  const lookup = lookupIn(frame, task);
  const inherited = (args.inherit ?? []).map((name) => {
    const { value, parameter } = lookup(name);
    return [name, new TypedArgument(value, parameter?.type === "sql")] as const;
  });
  const given = { ...Object.fromEntries(inherited), ...args.arguments };
  const library = libraryWith(frame.walk, args.workflow);
  const { plan } = library.load(args.workflow);
  const values = argumentsFor(frame.walk, plan, given);
  const idOf = ({ key }: Attempt): string => digest(key, args.workflow);
  return {
    sent: { workflow: args.workflow, arguments: given, outputs: args.outputs },
    intent: (attempt) => ({ childRunId: idOf(attempt) }),
    async run(attempt) {
      const child = await runChild(frame.walk, { id: idOf(attempt), library, values, args }, attempt.signal);
      return resultOf(frame.walk, child, plan, args);
    },
  };
}

/** A child whose name is only known now is not in the pinned revision, and pins its own. */
function libraryWith({ library, family, callers, plan }: Walk, workflow: string): Library {
  const trail = [...callers, plan.name];
  if (trail.includes(workflow)) throw new FinalError(...callsAncestor(trail, workflow));
  return library.named(workflow).length > 0 ? library : family.services.library();
}

function argumentsFor({ family }: Walk, plan: Plan, given: Record<string, TypedArgument>): Values {
  const values = Object.entries(given).map(([name, { value, authored }]) => {
    if (parameterOf(plan, name).type !== "sql" || authored) return [name, value];
    throw new SquallError(
      `${name} of ${plan.name} is SQL code, and its argument holds a value.`,
      "Give it the workflow's own text or a parameter of type sql, and pass values separately.",
    );
  });
  return acceptAll({ plan, family }, Object.fromEntries(values));
}

interface Call {
  readonly id: string;
  readonly library: Library;
  readonly values: Values;
  readonly args: Args;
}

async function runChild(walk: Walk, call: Call, signal: AbortSignal): Promise<StoredRun> {
  const { family, callers, plan } = walk;
  const { services } = family;
  let found = await services.journal.getRun(call.id);
  // Another process holds it: one that is resuming it alone, or a dead one whose lease has yet to lapse.
  while (found && LIVE_STATUSES.includes(found.run.status)) {
    await services.clock.sleep(POLL_MS, signal);
    found = await services.journal.getRun(call.id);
  }
  if (found?.run.status === "succeeded") return found;
  const options = { signal, callers: [...callers, plan.name], queue: call.args.wait_if_running };
  await drive(family, await hold(walk, call, found), options);
  return storedRun(services, call.id);
}

function hold(
  { family, run: parent, callers, plan }: Walk,
  { id, library, values, args }: Call,
  found?: StoredRun,
): Promise<HeldRun> {
  if (found) return reopen(family, found, { newest: () => library, arguments: values });
  const child = { id, parent, callers: [...callers, plan.name] };
  return createRun(family, { ...library.load(args.workflow), arguments: values, child });
}

function resultOf(walk: Walk, stored: StoredRun, plan: Plan, { outputs = {} }: Args): TaskResult {
  if (stored.run.status !== "succeeded") throw failureOf(stored.run);
  const { final = {}, secrets } = openState(walk.family.services, stored);
  for (const secret of secrets) walk.family.secrets.add(secret);
  const assign = Object.entries(outputs).map(([from, to]) => [
    to,
    final[parameterOf(plan, from).name] as Value,
  ]);
  return { output: stringValue(stored.run.id), assign: acceptAll(walk, Object.fromEntries(assign)) };
}

function failureOf({ id, workflow, status, error, startedAt }: Run): Error {
  const child = `The child run ${id} of ${workflow}`;
  if (UNSETTLED_STATUSES.includes(status)) return new Halt(`${child} stopped.`, error ?? "", status);
  if (!startedAt) return new SquallError(`${child} could not start. ${error}`);
  return status === "cancelled"
    ? new FinalError(`${child} was cancelled.`)
    : new SquallError(`${child} failed.\n${error}`);
}

import { type Argument, entriesOf, fixedText } from "../../compile/argument.ts";
import { allTasks, type Plan, type Task } from "../../compile/plan.ts";
import { needsPython, storeNames } from "../../compile/python-uses.ts";
import { keptNames } from "../../engine/parameters.ts";
import type { WorkflowAction } from "../../model/access.ts";
import { DEFAULT_MAIL_CONNECTION } from "../../ports/mail.ts";
import { sendEmail } from "../../tasks/email/send.ts";
import { executeWorkflow } from "../../tasks/flow/execute-workflow.ts";
import type { Workspace } from "../workspace.ts";
import type { Pass } from "./pass.ts";
import { type Need, toUse, toUseEnvironment } from "./policy.ts";
import { isSecret } from "./secrets.ts";

// What a workflow asks of whoever runs or changes it, as far as its text tells.

type Place = Pick<Workspace, "project" | "environment">;

/** A task that is switched off counts, and so does a package to install. */
const holdsCode = (plan: Plan): boolean =>
  allTasks(plan).some(needsPython) || plan.requirements.length > 0 || plan.argumentTests.length > 0;

export const needsToChange = (
  { name: workflow, plan }: { name: string; plan?: Plan },
  to: WorkflowAction,
): [Need, ...Need[]] => [
  { to, workflow },
  ...(plan && holdsCode(plan) ? [{ to: "write code", workflow } as const] : []),
];

/** A value for a parameter of type `sql` is code, so to give one is to change the workflow. */
export const needsToGive = (plan: Plan, given: readonly string[]): Need[] =>
  given.some((name) => plan.parameters.get(name)?.type === "sql")
    ? needsToChange({ name: plan.name, plan }, "manage")
    : [];

export function needsToRun(place: Place, pass: Pass, plan: Plan, given: readonly string[] = []): Need[] {
  const { environment } = place;
  const named = [...storeNames(plan).connections, ...connectionsOf(place, plan).flatMap((id) => id ?? [])];
  return [
    toUseEnvironment(environment),
    ...named.map((id) => toUse("connection", environment.name, id)),
    ...secretsOf(place, pass, plan, given).map((name) => toUse("secret", environment.name, name)),
  ];
}

/** Only a run can tell which connection or child it names. */
export const isOpenEnded = (place: Place, plan: Plan): boolean =>
  connectionsOf(place, plan).includes(undefined) ||
  enabledTasks(plan).some(
    (task) => task.function === executeWorkflow && !fixedText(argumentOf(task, "workflow")),
  );

const enabledTasks = (plan: Plan): Task[] => allTasks(plan).filter(({ enabled }) => enabled);

const argumentOf = ({ args }: Task, key: string): Argument | undefined => entriesOf(args).get(key);

/** Undefined for each that is not fixed. */
function connectionsOf({ environment }: Place, plan: Plan): (string | undefined)[] {
  return enabledTasks(plan).flatMap((task) => {
    const isMail = task.function === sendEmail;
    if (task.python || (isMail && environment.mail !== "smtp")) return [];
    const named = argumentOf(task, "connection");
    if (named) return [fixedText(named)];
    return isMail ? [DEFAULT_MAIL_CONNECTION] : [];
  });
}

/** One that stands in the file, or that a run has kept, is open to those who could read it by an edit. */
function secretsOf(
  { project, environment }: Place,
  pass: Pass,
  plan: Plan,
  given: readonly string[],
): string[] {
  const kept = keptNames(plan);
  return [...plan.parameters.values()].flatMap(({ name, type, value }) => {
    if (given.includes(name) || pass.may(toUse("secret", environment.name, name))) return [];
    if (environment.parameters.has(name)) {
      return type === "secret" || isSecret(project, pass.rules, environment.name, name) ? name : [];
    }
    const isHeld = type === "secret" && (Boolean(value?.cell) || kept.has(name));
    return isHeld && !pass.may({ to: "manage", workflow: plan.name }) ? name : [];
  });
}

import { type Argument, childrenOf, entriesOf, fixedText, namesIn } from "../../compile/argument.ts";
import type { Library } from "../../compile/library.ts";
import { allTasks, type Plan } from "../../compile/plan.ts";
import { openState, storedRun } from "../../engine/run-state.ts";
import { ForbiddenError } from "../../model/errors.ts";
import type { Run } from "../../model/run.ts";
import type { Workspace } from "../workspace.ts";
import { ownersPass } from "./clearance.ts";
import { isOpenEnded, needsToGive, needsToRun } from "./needs.ts";
import type { Pass } from "./pass.ts";
import { accessOf } from "./policy.ts";

// These look ahead through a workflow and its children, so that a refusal comes before any work is done.

export function requireToStart(
  pass: Pass,
  workspace: Workspace,
  workflow: string,
  given: readonly string[] = [],
): void {
  pass.require({ to: "run", workflow });
  if (pass.isAdmin) return;
  const library = workspace.project.library();
  const { plan } = library.load(workflow);
  pass.require(...needsToGive(plan, given));
  if (accessOf(pass.rules, workflow).runAsOwner) return;
  for (const member of familyOf(pass, library, plan, given)) {
    pass.require(...needsToRun(workspace, pass, member.plan, member.given));
  }
}

/** To change or set off what runs with another's rights, one must be able to run it with one's own. */
export function requireToStandIn(
  pass: Pass,
  workspace: Workspace,
  workflow: string,
  library = workspace.project.library(),
): void {
  pass.require({ to: "manage", workflow });
  const plan = pass.isAdmin ? undefined : library.named(workflow)[0]?.plan;
  const isOwn = accessOf(pass.rules, workflow).owner === pass.account;
  for (const member of plan ? familyOf(pass, library, plan, []) : []) {
    pass.require(...needsToRun(workspace, pass, member.plan, member.given));
    if (!isOwn && isOpenEnded(workspace, member.plan))
      pass.require({ to: "leave names open", workflow: member.plan.name });
  }
}

/** Its runs will be its owner's, so both must be able to make them. */
export async function requireToSwitchOn(pass: Pass, workspace: Workspace, workflow: string): Promise<void> {
  requireToStandIn(pass, workspace, workflow);
  const owner = await ownersPass(workspace, workflow);
  if (owner) requireToStart(owner, workspace, workflow);
}

/** A resumed run takes the newest definition and keeps its run user. Resuming a child resumes its parents too. */
export async function requireToResume(pass: Pass, workspace: Workspace, run: Run): Promise<void> {
  const root = await storedRun({ journal: await workspace.journal() }, run.rootId);
  for (const { workflow, runUser } of [run, root.run]) {
    if (runUser === pass.account) pass.require({ to: "run", workflow });
    else requireToStandIn(pass, workspace, workflow);
  }
  if (pass.isAdmin || root.run.runUser === pass.account) return;
  const { arguments: given, secrets } = openState(workspace, root);
  if (Object.values(given).some(({ cell }) => typeof cell === "string" && secrets.includes(cell))) {
    throw new ForbiddenError(
      `Run ${run.rootId} was given a secret by ${root.run.runUser ?? "whoever started it"}.`,
      "Only they or an admin can resume it. Start a run of your own instead.",
    );
  }
}

interface Member {
  readonly plan: Plan;
  readonly given: readonly string[];
}

/** The workflow and the children that would have the same rights. Refuses a child that may not be called. */
function familyOf(pass: Pass, library: Library, plan: Plan, given: readonly string[]): Member[] {
  const members = new Map([[plan.name, { plan, given }]]);
  for (const member of members.values()) {
    for (const { args } of allTasks(member.plan).filter(({ enabled }) => enabled)) {
      for (const { name } of namesIn(args, "workflow")) {
        pass.require({ to: "run", workflow: name });
        const child = library.named(name)[0]?.plan;
        if (child && !members.has(name) && !accessOf(pass.rules, name).runAsOwner)
          members.set(name, { plan: child, given: passedDownBy(args) });
      }
    }
  }
  return [...members.values()];
}

function passedDownBy(args: Argument): string[] {
  const inherited = childrenOf(entriesOf(args).get("inherit")).flatMap((name) => fixedText(name) ?? []);
  return [...inherited, ...entriesOf(entriesOf(args).get("arguments")).keys()];
}

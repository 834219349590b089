import { type Argument, childrenOf, entriesOf, fixedText, namesIn } from "../../compile/argument.ts";
import type { Library } from "../../compile/library.ts";
import { allTasks, type Plan } from "../../compile/plan.ts";
import { openState, pinnedLibrary, storedRun } from "../../engine/run-state.ts";
import { ForbiddenError } from "../../model/errors.ts";
import { type Run, UNSETTLED_STATUSES } from "../../model/run.ts";
import { type StoredRun, UNPINNED } from "../../ports/journal.ts";
import type { Workspace } from "../workspace.ts";
import { ownersPass } from "./clearance.ts";
import { alertConnections, isOpenEnded, needsToGive, needsToRun, needsToTake } from "./needs.ts";
import type { Pass } from "./pass.ts";
import { accessOf, toUse } from "./policy.ts";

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
  // Whoever starts it reports its problems, and those of a child that may not be called must not come first.
  const plan = library.named(workflow)[0]?.plan;
  if (!plan) return;
  pass.require(...needsToGive(plan, given));
  if (accessOf(pass.rules, workflow).runAsOwner) return;
  for (const member of familyOf(pass, library, plan, given)) {
    pass.require(...needsToRun(workspace, pass, member.plan, member.given));
  }
}

/** A pause shows every value, so nobody debugs on borrowed rights alone. */
export function requireToDebug(
  pass: Pass,
  workspace: Workspace,
  workflow: string,
  given: readonly string[],
): void {
  requireToStart(pass, workspace, workflow, given);
  if (accessOf(pass.rules, workflow).runAsOwner) requireToStandIn(pass, workspace, workflow);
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
  await requireToRunUnattended(workspace, workflow);
}

export async function requireToRunUnattended(workspace: Workspace, workflow: string): Promise<void> {
  const owner = await ownersPass(workspace, workflow);
  if (!owner) return;
  requireToStart(owner, workspace, workflow);
  // An alert that cannot be sent tells nobody so.
  const { plan } = workspace.project.library().load(workflow);
  for (const id of alertConnections(workspace, plan))
    owner.require(toUse("connection", workspace.environment.name, id));
}

/** A resumed run keeps its run user, unless it now runs as its owner. Resuming a child resumes its parents too. */
export async function requireToResume(pass: Pass, workspace: Workspace, run: Run): Promise<void> {
  const root = await storedRun({ journal: await workspace.journal() }, run.rootId);
  for (const each of run.parentId ? [run, root.run] : [run]) {
    const { workflow, runUser } = each;
    if (runUser === pass.account && !accessOf(pass.rules, workflow).runAsOwner)
      pass.require({ to: "run", workflow });
    else await requireToTakeOver(pass, workspace, each);
  }
  if (!pass.isAdmin && root.run.runUser !== pass.account) refuseIfGivenSecret(workspace, root);
}

/** One that stopped at an unknown point goes on with its own files. Any other takes the newest, and its old values. */
async function requireToTakeOver(pass: Pass, workspace: Workspace, run: Run): Promise<void> {
  const { workflow, revision, status } = run;
  requireToStandIn(pass, workspace, workflow);
  if (pass.isAdmin || run.runUser === pass.account || revision === UNPINNED) return;
  const pinned = await pinnedLibrary(await workspace.services({ anywhere: true }), run);
  if (UNSETTLED_STATUSES.includes(status)) return requireToStandIn(pass, workspace, workflow, pinned);
  for (const { plan } of pinned.named(workflow))
    if (plan) pass.require(...needsToTake(workspace, pass, plan, []));
}

function refuseIfGivenSecret(workspace: Workspace, root: StoredRun): void {
  const { arguments: given, secrets } = openState(workspace, root);
  if (!Object.values(given).some(({ cell }) => typeof cell === "string" && secrets.includes(cell))) return;
  throw new ForbiddenError(
    `Run ${root.run.id} was given a secret by ${root.run.runUser ?? "whoever started it"}.`,
    "Only they or an admin can resume it. Start a run of your own instead.",
  );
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

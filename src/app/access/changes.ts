import { isWorkflowPath, type Library, type WorkflowFile } from "../../compile/library.ts";
import type { Plan } from "../../compile/plan.ts";
import { SETTINGS_FILE } from "../../compile/project-settings.ts";
import type { Resource, WorkflowAccess } from "../../model/access.ts";
import { ForbiddenError } from "../../model/errors.ts";
import type { Rules } from "../../ports/access.ts";
import type { ProjectChange } from "../studio/changes.ts";
import { hasRevisions } from "../studio/revisions.ts";
import type { Studio } from "../studio/studio.ts";
import type { WorkflowSet } from "../studio/workflow-set.ts";
import { requireToStandIn } from "./checks.ts";
import { alertConnections, childrenNamedBy, needsToChange } from "./needs.ts";
import { Pass } from "./pass.ts";
import { accessOf, grantOn, ownedBy, toUse, toUseEnvironment, UNOWNED } from "./policy.ts";
import { isSecret } from "./secrets.ts";

/** Refuses a change of the project's files that its author may not make. Otherwise new names get their owners. */
export async function approveChange(studio: Studio, change: ProjectChange): Promise<void> {
  const pass = await Pass.of(change.actor, studio.stores);
  if (pass.account === null) return;
  const [before, after] = [touched(change, "before"), touched(change, "after")];
  const isNew = ({ name }: WorkflowFile): boolean => change.before.library.named(name).length === 0;
  requireForOtherFiles(studio, pass, change);
  for (const workflow of [...before, ...after.filter((workflow) => !isNew(workflow))]) {
    pass.require(...needsToChange(workflow, "edit"));
  }
  for (const workflow of after) {
    if (isNew(workflow)) await requireName(studio, pass, workflow);
    if (workflow.plan) refuseNewSecrets(studio, pass, workflow.plan);
    if (workflow.plan) requireForNewAlerts(studio, pass, change, workflow.plan);
    await requireWhereItRuns(studio, pass, change, workflow.name);
  }
  if (change.dryRun) return;
  for (const { plan } of before) if (plan) await keepSecrets(studio, pass.rules, plan);
  for (const { name } of after.filter(isNew)) await claim(studio, pass, change, name);
}

/** The workflows that are made of a changed file, on one side of the change. */
function touched({ files, ...sets }: ProjectChange, side: "before" | "after"): WorkflowFile[] {
  const { library }: WorkflowSet = sets[side];
  // Only a file of another kind can be part of a workflow that is not itself among the changes.
  const candidates = files.every(({ path }) => isWorkflowPath(path))
    ? files.flatMap(({ path, [side]: bytes }) => (bytes ? library.inFile(path) : []))
    : library.all();
  return candidates.filter(({ sources }) => files.some(({ path }) => path in sources));
}

function requireForOtherFiles({ project }: Studio, pass: Pass, { files, source }: ProjectChange): void {
  if (source === "push") pass.require({ to: "be", role: "developer" });
  // A new environment could have the credentials and the secrets of any other.
  if (!pass.isAdmin && files.some(({ path }) => path === SETTINGS_FILE))
    pass.require(...[...project.environments().values()].map(toUseEnvironment));
}

/** A name brings with it the revisions, runs and kept values of any workflow that has borne it. */
async function requireName(studio: Studio, pass: Pass, workflow: WorkflowFile): Promise<void> {
  const { name } = workflow;
  const [toEdit, ...others] = needsToChange(workflow, "edit");
  pass.require(...others);
  if (pass.may(toEdit)) return;
  const hasRuns = (await studio.stores.journal.listRuns({ workflow: name, limit: 1 })).length > 0;
  if (pass.rules.workflows.has(name) || hasRuns || (await hasRevisions(studio, name))) throw nameTaken(name);
}

const nameTaken = (name: string): ForbiddenError =>
  new ForbiddenError(
    `The name ${name} belongs to someone else's workflow, or its history.`,
    "Choose another.",
  );

const nameBefore = ({ renamed }: ProjectChange, name: string): string =>
  renamed?.to === name ? renamed.from : name;

/** Alerts go out with the owner's rights, whoever's run has failed. */
function requireForNewAlerts({ project }: Studio, pass: Pass, change: ProjectChange, plan: Plan): void {
  const oldName = nameBefore(change, plan.name);
  const [old] = change.before.library.named(oldName);
  if (!old || !plan.alerts || accessOf(pass.rules, oldName).owner === pass.account) return;
  for (const environment of project.environments().values()) {
    if (!pass.may(toUseEnvironment(environment))) continue;
    const place = { project, environment };
    const known = old.plan ? alertConnections(place, old.plan) : [];
    const added = alertConnections(place, plan).filter((id) => !known.includes(id));
    pass.require(...added.map((id) => toUse("connection", environment.name, id)));
  }
}

/** The new text will run with its owner's rights wherever it, or a parent, is switched on or runs as its owner. */
async function requireWhereItRuns(
  studio: Studio,
  pass: Pass,
  change: ProjectChange,
  name: string,
): Promise<void> {
  if (pass.isAdmin) return;
  const oldName = nameBefore(change, name);
  const access = accessOf(pass.rules, oldName);
  // A child has no more rights than its owner, so its owner gains nothing from a parent.
  const starters =
    access.owner === pass.account ? [oldName] : withParents(studio.workflows().library, oldName);
  const isLent = starters.some((workflow) => accessOf(pass.rules, workflow).runAsOwner);
  const switches = await Promise.all(
    starters.map((workflow) => studio.stores.switchboard.list({ workflow })),
  );
  const switchedOn = switches.flat().flatMap(({ on, environment }) => (on ? environment : []));
  if (!isLent && switchedOn.length === 0) return;
  const renamed = new Pass(pass.actor, {
    ...pass.rules,
    workflows: new Map(pass.rules.workflows).set(name, access),
  });
  for (const environment of studio.project.environments().values()) {
    if (switchedOn.includes(environment.name) || (isLent && pass.may(toUseEnvironment(environment))))
      requireToStandIn(renamed, studio.workspace(environment.name), name, change.after.library);
  }
}

/** A workflow and all that call it by name, however far up. */
function withParents(library: Library, workflow: string): string[] {
  const calls = library
    .all()
    .map(({ name, plan }) => ({ name, children: plan ? childrenNamedBy(plan) : [] }));
  const found = new Set([workflow]);
  for (const child of found)
    for (const { name, children } of calls) if (children.includes(child)) found.add(name);
  return [...found];
}

/** The environments' values that a workflow calls secrets. */
function secretsSuppliedTo({ project }: Studio, plan: Plan): Resource[] {
  const secrets = [...plan.parameters.values()].filter(({ type }) => type === "secret");
  if (secrets.length === 0) return [];
  return [...project.environments().values()].flatMap(({ name: environment, parameters }) =>
    secrets.flatMap(({ name }) => (parameters.has(name) ? toUse("secret", environment, name).resource : [])),
  );
}

/** One workflow's word makes a value a secret for all, which would stop other editors' runs. */
function refuseNewSecrets(studio: Studio, pass: Pass, plan: Plan): void {
  for (const { environment, name } of secretsSuppliedTo(studio, plan)) {
    if (isSecret(studio.project, pass.rules, environment, name)) continue;
    pass.require({ to: "make secret", parameter: name });
  }
}

/** A grant marks a value as a secret for good, whatever becomes of the workflow that called it one. */
async function keepSecrets(studio: Studio, rules: Rules, plan: Plan): Promise<void> {
  for (const resource of secretsSuppliedTo(studio, plan)) {
    const usual = grantOn(rules, { to: "use", resource });
    await studio.stores.rules.reviseGrant(resource, (given) => (given ? undefined : usual));
  }
}

/** Before the files change, so that no new workflow is ever without its owner. */
async function claim(
  studio: Studio,
  pass: Pass,
  { source, renamed }: ProjectChange,
  name: string,
): Promise<void> {
  const seen = pass.rules.workflows.get(name);
  const access: WorkflowAccess =
    renamed?.to === name
      ? accessOf(pass.rules, renamed.from)
      : source === "push"
        ? (seen ?? UNOWNED)
        : ownedBy(pass.actor.name);
  await studio.stores.rules.reviseWorkflow(name, (before) => {
    if (before?.owner !== seen?.owner) throw nameTaken(name);
    return access;
  });
}

import type { Plan } from "../../compile/plan.ts";
import { WORKFLOW_ACTIONS, type WorkflowAction } from "../../model/access.ts";
import { explain } from "../../model/errors.ts";
import type { Studio } from "../studio/studio.ts";
import { accountNames } from "./colleagues.ts";
import { needsToChange } from "./needs.ts";
import { Pass } from "./pass.ts";
import { accessOf, type Need, UNOWNED } from "./policy.ts";
import type { AccessView, Sharing } from "./views.ts";

export function describeAccess(pass: Pass, workflow: { name: string; plan?: Plan }): AccessView {
  const needsTo = (to: WorkflowAction): Need[] =>
    to === "edit" || to === "copy" ? needsToChange(workflow, to) : [{ to, workflow: workflow.name }];
  const obstacle = pass.refusalOf(...needsTo("edit"));
  return {
    ...accessOf(pass.rules, workflow.name),
    may: WORKFLOW_ACTIONS.filter((action) => !pass.refusalOf(...needsTo(action))),
    readOnly: obstacle && explain(obstacle),
  };
}

export async function share(studio: Studio, pass: Pass, name: string, sharing: Sharing): Promise<AccessView> {
  const { accounts, rules } = studio.stores;
  const workflow = studio.workflows().find(name);
  const delegates = await accountNames(accounts, sharing.delegates);
  const sharedWith = await accountNames(accounts, sharing.sharedWith);
  await rules.reviseWorkflow(name, (before = UNOWNED) => ({ ...before, ...sharing, delegates, sharedWith }));
  return describeAccess(await Pass.of(pass.actor, studio.stores), workflow);
}

import type { Plan } from "../../compile/plan.ts";
import { WORKFLOW_ACTIONS, type WorkflowAction } from "../../model/access.ts";
import { explain, type ForbiddenError } from "../../model/errors.ts";
import type { Studio } from "../studio/studio.ts";
import { accountNames } from "./colleagues.ts";
import { holdsCode } from "./needs.ts";
import { Pass } from "./pass.ts";
import { accessOf, UNOWNED } from "./policy.ts";
import type { AccessView, Sharing } from "./views.ts";

export function describeAccess(pass: Pass, { name, plan }: { name: string; plan?: Plan }): AccessView {
  const refusalTo = (to: WorkflowAction): ForbiddenError | undefined =>
    pass.refusalOf({ to, workflow: name }) ??
    ((to === "edit" || to === "copy") && plan && holdsCode(plan)
      ? pass.refusalOf({ to: "write code", workflow: name })
      : undefined);
  const obstacle = refusalTo("edit");
  return {
    ...accessOf(pass.rules, name),
    may: WORKFLOW_ACTIONS.filter((action) => !refusalTo(action)),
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

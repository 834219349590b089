import type { Applicant, Clear, Clearance } from "../../engine/clearance.ts";
import type { Account, Actor } from "../../model/access.ts";
import { ForbiddenError } from "../../model/errors.ts";
import type { Rules } from "../../ports/access.ts";
import type { Accounts } from "../../ports/accounts.ts";
import type { Reach } from "../../ports/connections.ts";
import type { Workspace } from "../workspace.ts";
import { needsToFeed, needsToGive, needsToRun, needsToTake } from "./needs.ts";
import { Pass } from "./pass.ts";
import { accessOf, DEVELOPERS, type Need, toUse } from "./policy.ts";
import { secretsInDisguise } from "./secrets.ts";

/** How long the answer to whether there are accounts stands, so that a busy worker does not ask for every run. */
const BELIEVED_MS = 1000;

export function clearanceIn(workspace: Workspace): Clear {
  let asked: { readonly at: number; readonly isTeam: Promise<boolean> } | undefined;
  return async (applicant) => {
    const { accounts, rules } = await workspace.stores();
    if (applicant.runUser === null) {
      const now = performance.now();
      if (!asked || now - asked.at > BELIEVED_MS) asked = { at: now, isTeam: accounts.any() };
      if (!(await asked.isTeam)) return { runUser: null };
    }
    return new Inquiry(workspace, accounts, await rules.read()).clear(applicant);
  };
}

/** The rights of a workflow's owner, for what is done in its name outside any run. Undefined with no accounts. */
export async function ownersPass(workspace: Workspace, workflow: string): Promise<Pass | undefined> {
  const { accounts, rules } = await workspace.stores();
  if (!(await accounts.any())) return undefined;
  return new Inquiry(workspace, accounts, await rules.read()).ownerOf(workflow);
}

/** What all of the passes allow. */
export const reachOf = (environment: string, passes: readonly [Pass, ...Pass[]]): Reach => ({
  refusalOf: (connection) =>
    passes.map((pass) => pass.refusalOf(toUse("connection", environment, connection))).find(Boolean),
  mayView: (workflow) => passes.every((pass) => pass.mayView(workflow)),
  privateHosts: passes[0].rules.privateHosts,
});

class Inquiry {
  constructor(
    private readonly workspace: Workspace,
    private readonly accounts: Accounts,
    private readonly rules: Rules,
  ) {}

  async clear(applicant: Applicant): Promise<Clearance> {
    const { plan, isChild, callers, given } = applicant;
    const { owner, runAsOwner } = accessOf(this.rules, plan.name);
    const askedBy = applicant.runUser ?? (isChild ? null : owner);
    const asker = await this.activePass(askedBy, plan.name);
    const above = await this.limitsFrom(callers);
    for (const pass of [asker, ...above]) pass.require({ to: "run", workflow: plan.name });
    await this.checkArguments(applicant, asker);
    await this.checkOutputs(applicant, [asker, ...above]);

    // Its owner can change a child at any time, unseen by whoever runs the parent, and must gain nothing by that.
    const runner = runAsOwner ? await this.activePass(owner, plan.name) : asker;
    const limits = runAsOwner || !isChild ? [] : [...above, await this.ownerOf(plan.name)];
    runner.require(...needsToRun(this.workspace, runner, plan, given));
    for (const limit of limits) {
      const refusal = limit.refusalOf(...needsToRun(this.workspace, limit, plan, given));
      if (refusal)
        throw new ForbiddenError(
          `${refusal.message} A child has no more rights than its owner.`,
          refusal.remedy,
        );
    }
    return {
      runUser: runAsOwner ? owner : askedBy,
      reach: reachOf(this.workspace.environment.name, [runner, ...limits]),
      toMask: secretsInDisguise(this.workspace, this.rules, plan),
    };
  }

  ownerOf(workflow: string): Promise<Pass> {
    return this.passOf(accessOf(this.rules, workflow).owner);
  }

  /** The owners of the children on the way down, from the last one that took its own owner's rights. */
  private limitsFrom(callers: readonly string[]): Promise<Pass[]> {
    const reset = callers.findLastIndex((workflow) => accessOf(this.rules, workflow).runAsOwner);
    return Promise.all(callers.slice(Math.max(reset, 0) + 1).map((workflow) => this.ownerOf(workflow)));
  }

  /** SQL that a parent passes down was written by one of those who keep that parent, so each must have the right. */
  private async checkArguments({ plan, callers, given }: Applicant, asker: Pass): Promise<void> {
    const needs = needsToGive(plan, given);
    const parent = callers.at(-1);
    if (parent === undefined) asker.require(...needs);
    else await this.requireOfKeepers(parent, needs);
  }

  /** A child may lend its owner's rights, but not hand over a secret. Nor may an editor's child write a parent's code. */
  private async checkOutputs({ plan, given, handsBack }: Applicant, takers: readonly Pass[]): Promise<void> {
    if (!handsBack) return;
    const { to: parent, outputs } = handsBack;
    for (const pass of takers)
      pass.require(...needsToTake(this.workspace, pass, plan, given, Object.keys(outputs)));
    await this.requireOfKeepers(plan.name, needsToFeed(parent, Object.values(outputs)));
  }

  private async requireOfKeepers(workflow: string, needs: readonly Need[]): Promise<void> {
    if (needs.length === 0) return;
    const { owner, delegates } = accessOf(this.rules, workflow);
    for (const name of [owner, ...delegates]) (await this.passOf(name)).require(...needs);
  }

  private async activePass(name: string | null, workflow: string): Promise<Pass> {
    const pass = await this.passOf(name);
    if (!(pass.actor as Partial<Account>).disabled) return pass;
    throw new ForbiddenError(
      `${workflow} would run as ${name}, whose account is disabled.`,
      "An admin can give it to a service identity, under Admin > Workflows.",
    );
  }

  private async passOf(name: string | null): Promise<Pass> {
    const actor: Actor | undefined = name === null ? DEVELOPERS : await this.accounts.find(name);
    if (!actor) throw new ForbiddenError(`There is no account named ${name}.`);
    return new Pass(actor, this.rules);
  }
}

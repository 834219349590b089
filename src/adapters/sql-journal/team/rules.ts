import type { Grant, Resource, WorkflowAccess } from "../../../model/access.ts";
import { type Revise, type RuleStore, type Rules, resourceKey } from "../../../ports/access.ts";
import type { Database, Tables } from "../schema.ts";

type Kind = Tables["access_rules"]["kind"];

export class SqlRuleStore implements RuleStore {
  private known?: { readonly changes: number; readonly rules: Rules };

  constructor(private readonly db: Database) {}

  async read(): Promise<Rules> {
    const { sum } = await this.db
      .selectFrom("access_rules")
      .select(({ fn }) => fn.sum("version").as("sum"))
      .executeTakeFirstOrThrow();
    const changes = Number(sum);
    if (this.known?.changes === changes) return this.known.rules;
    const rules = await this.load();
    this.known = { changes, rules };
    return rules;
  }

  reviseWorkflow(workflow: string, revise: Revise<WorkflowAccess>): Promise<void> {
    return this.revise("workflow", workflow, revise);
  }

  reviseGrant(resource: Resource, revise: Revise<Grant>): Promise<void> {
    return this.revise("grant", resourceKey(resource), revise);
  }

  setPrivateHosts(hosts: readonly string[]): Promise<void> {
    return this.revise("private hosts", "", () => hosts);
  }

  private async load(): Promise<Rules> {
    const rows = await this.db.selectFrom("access_rules").selectAll().execute();
    const ofKind = <Rule>(wanted: Kind): Map<string, Rule> =>
      new Map(rows.filter(({ kind }) => kind === wanted).map(({ name, rule }) => [name, JSON.parse(rule)]));
    return {
      workflows: ofKind("workflow"),
      grants: ofKind("grant"),
      privateHosts: ofKind<string[]>("private hosts").get("") ?? [],
    };
  }

  private async revise<Rule>(kind: Kind, name: string, revise: Revise<Rule>): Promise<void> {
    for (;;) {
      const before = await this.db
        .selectFrom("access_rules")
        .select(["version", "rule"])
        .where("kind", "=", kind)
        .where("name", "=", name)
        .executeTakeFirst();
      const after = revise(before && JSON.parse(before.rule));
      if (after === undefined) return;
      const seen = before?.version ?? 0;
      const next = { version: seen + 1, rule: JSON.stringify(after) };
      const { numInsertedOrUpdatedRows } = await this.db
        .insertInto("access_rules")
        .values({ kind, name, ...next })
        .onConflict((conflict) =>
          conflict.columns(["kind", "name"]).doUpdateSet(next).where("access_rules.version", "=", seen),
        )
        .executeTakeFirstOrThrow();
      if (numInsertedOrUpdatedRows) return;
    }
  }
}

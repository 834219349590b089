import type { Library, WorkflowFile } from "../../compile/library.ts";
import type { Plan } from "../../compile/plan.ts";
import { formatTableName, type TableName } from "../../model/table-name.ts";
import type { Workspace } from "../workspace.ts";
import type { Step } from "./findings.ts";
import type { RehearsalOptions } from "./frame.ts";
import { rehearse } from "./index.ts";
import { familyOf, mayBeSame } from "./patterns.ts";
import { fullSight } from "./sight.ts";
import type { Relation, World } from "./world.ts";
import { inWorld, type Reach } from "./worlds.ts";

/** Of workflows that each read what the one before builds. */
const LONGEST_CHAIN = 20;

export interface Among extends Pick<RehearsalOptions, "library" | "sight" | "until" | "wantsDryRun"> {
  /** Those that may build the tables which the workflows read. By default, `library`. */
  readonly others?: Library;
  readonly reach?: Reach;
}

type Subject = Pick<WorkflowFile, "name" | "plan" | "problems">;

/** Rehearses every path of each workflow. A table that is not there is taken as another workflow builds it. */
export function rehearseAmong(
  workspace: Workspace,
  workflows: readonly Subject[],
  { others, reach = "offline", ...options }: Among,
): Promise<Step[][]> {
  const { library, sight } = options;
  const now = workspace.clock.now();
  return inWorld(workspace, reach, async (stored) => {
    const done = new Map<Subject, Step[]>();
    const builtBeside = (subject: Subject): Relation[] =>
      [...done].flatMap(([other, steps]) =>
        other.name === subject.name
          ? []
          : steps.flatMap((step) => (step.workflow === subject.name ? [] : step.built)),
      );
    const walk = async (subject: Subject, built: readonly Relation[]): Promise<void> => {
      const { plan, problems } = subject;
      const own = workflows.includes(subject) ? options : { library, sight, wantsDryRun: () => false };
      const world = withBuilt(stored, built);
      done.set(subject, plan ? await rehearse({ plan, problems }, { ...own, world, now }) : []);
    };
    for (const subject of workflows) await walk(subject, []);

    const offered = new Map<Subject, string>();
    for (let round = 0, isChanged = true; isChanged && round < LONGEST_CHAIN; round++) {
      isChanged = false;
      for (const [subject, steps] of done) {
        const wanted = [...new Set(steps.flatMap((step) => step.wanted))];
        if (wanted.length === 0) continue;
        const walked = new Set([...done.keys()].map(({ name }) => name));
        for (const other of (others ?? library).all().filter(({ name }) => sight.mayView(name))) {
          if (!walked.has(other.name) && mayBuild(other, wanted)) await walk(other, []);
        }
        const built = builtBeside(subject);
        const offer = JSON.stringify(
          wanted.map((name) => likest(built, name)?.definition ?? likest(built, name)?.why),
        );
        if (!/[{"]/.test(offer) || offer === offered.get(subject)) continue;
        offered.set(subject, offer);
        await walk(subject, built);
        isChanged = true;
      }
    }
    return workflows.map((subject) => done.get(subject) ?? []);
  });
}

/** With no network, in any environment. */
export async function rehearseProject(
  workspace: Workspace,
  library: Library,
  plans: readonly Plan[],
  sight = fullSight(workspace, library),
): Promise<Map<Plan, Step[]>> {
  const subjects = plans.map((plan) => ({ name: plan.name, plan, problems: [] }));
  const steps = await rehearseAmong(workspace, subjects, { library, sight });
  return new Map(plans.map((plan, index) => [plan, steps[index] ?? []]));
}

/** A quick test, so that a large project is not rehearsed whole for one name. */
function mayBuild({ sources }: WorkflowFile, tables: readonly string[]): boolean {
  const words = tables.map((name) => /\.(\p{L}*)[^.]*$/u.exec(name)?.[1] ?? "");
  return Object.values(sources).some((text) => words.some((word) => text.includes(word)));
}

function likest(built: readonly Relation[], name: string): Relation | undefined {
  const same = built.filter((each) => formatTableName(each.name) === name);
  const like =
    same.length > 0 ? same : built.filter((each) => mayBeSame(familyOf(formatTableName(each.name)), name));
  return like.findLast(({ definition }) => definition) ?? like.at(-1);
}

function withBuilt(world: World, built: readonly Relation[]): World {
  const asBuilt = (name: TableName): Relation | undefined => {
    const found = likest(built, formatTableName(name));
    return (
      found && {
        ...found,
        name,
        exists: undefined,
        rows: undefined,
        rowCount: undefined,
        isTouched: false,
        isElsewhere: true,
      }
    );
  };
  return {
    ...world,
    async relation(name) {
      const found = await world.relation(name);
      return found.definition ? found : (asBuilt(name) ?? found);
    },
    async relationsStartingWith(prefix) {
      const found = await world.relationsStartingWith(prefix);
      const like = found?.length ? undefined : asBuilt({ ...prefix, table: `${prefix.table}*` });
      return like ? [like] : found;
    },
  };
}

import { setImmediate } from "node:timers/promises";
import type { Library, WorkflowFile } from "../../compile/library.ts";
import type { Step } from "../rehearsal/findings.ts";
import { rehearseAmong } from "../rehearsal/project.ts";
import type { Sight } from "../rehearsal/sight.ts";
import type { Workspace } from "../workspace.ts";
import { contributionsOf } from "./contributions.ts";
import { Families } from "./families.ts";
import { type Contribution, Graph } from "./graph.ts";

export interface LineageScope {
  readonly workspace: Workspace;
  /** The files at one moment. What is found in them is kept for no longer than this object is. */
  readonly library: Library;
  /** A workflow that the caller may not view is not even rehearsed. */
  readonly sight: Sight;
}

/** Tables can change while the files do not, so a graph is kept only for this many times as long as it took. */
const KEPT_FOR = 30;

interface Survey {
  readonly workspace: Workspace;
  /** All that sets one caller's graph apart from another's. */
  readonly sight: string;
  readonly graph: Promise<Graph>;
  staleAt: number;
}

const surveys = new WeakMap<Library, Survey[]>();

export async function graphOf(scope: LineageScope): Promise<Graph> {
  const { workspace, library } = scope;
  const { environment, mayView } = scope.sight;
  const files = library.all().filter(({ name }) => mayView(name));
  const sight = JSON.stringify([files.map(({ file }) => file), [...environment.parameters.keys()]]);
  const started = performance.now();
  const fresh = (surveys.get(library) ?? []).filter(({ staleAt }) => started < staleAt);
  const known = fresh.find((each) => each.workspace === workspace && each.sight === sight);
  if (known) return known.graph;
  const survey = { workspace, sight, graph: build(scope, files), staleAt: Number.POSITIVE_INFINITY };
  surveys.set(library, [...fresh, survey]);
  try {
    const graph = await survey.graph;
    survey.staleAt = started + KEPT_FOR * (performance.now() - started);
    return graph;
  } catch (error) {
    survey.staleAt = started;
    throw error;
  }
}

async function build(
  { workspace, library, sight }: LineageScope,
  files: readonly WorkflowFile[],
): Promise<Graph> {
  const plans = new Map(files.map(({ name, plan }) => [name, plan]));
  const familiesIn = (steps: readonly Step[]): Families => new Families(steps, plans);
  const aliasesIn = (steps: readonly Step[]) => {
    const families = familiesIn(steps);
    return (name: string): string => families.of(name).id;
  };
  const contributions = files.flatMap(({ name, file, problems }): Contribution[] => {
    const untraced = { workflow: name, reason: `${file} has problems, which squall check lists` };
    return problems.length > 0 ? [{ callers: [], flows: [], untraced }] : [];
  });
  for (const steps of await rehearseAmong(workspace, files, { library, sight, aliasesIn })) {
    contributions.push(...contributionsOf(steps, familiesIn(steps)));
    await setImmediate();
  }
  return new Graph(contributions);
}

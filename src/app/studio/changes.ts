import { isWorkflowPath, Library, type WorkflowFile } from "../../compile/library.ts";
import type { Actor } from "../../model/access.ts";
import { ConflictError } from "../../model/errors.ts";
import type { FileChange, ProjectTree } from "../../ports/project-store.ts";
import { approveChange } from "../access/changes.ts";
import { recordOrigins } from "../remotes/origins.ts";
import { recordAsFound, recordRevision } from "./revisions.ts";
import type { Studio } from "./studio.ts";
import { textOf, type WorkflowSet } from "./workflow-set.ts";

const MOST_TRIES = 100;

export interface Author {
  readonly actor: Actor;
  readonly source: "studio" | "push";
}

export interface Proposal {
  readonly files: readonly FileChange[];
  /** A workflow that goes on under a new name, with its history. */
  readonly renamed?: { readonly from: string; readonly to: string };
  /** The workflow that a new one is copied from, secrets included. */
  readonly copyOf?: string;
  /** It is judged like any other, and then left undone. */
  readonly dryRun?: boolean;
  /** Done once the files have changed. */
  follow?(): Promise<void>;
}

export interface ProjectChange extends Author, Omit<Proposal, "follow"> {
  readonly before: WorkflowSet;
  readonly after: WorkflowSet;
}

/**
 * The one way in which a server changes the project's files. `propose` is given them as they stand, and is asked
 * again if another process changes them first.
 */
export function changeProject<T extends Proposal>(
  studio: Studio,
  author: Author,
  propose: (set: WorkflowSet, tree: ProjectTree) => T | Promise<T>,
): Promise<T> {
  const { store } = studio.project;
  return studio.inTurn(async () => {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      await store.refresh();
      const [set, tree] = [studio.workflows(), store.tree];
      const proposal = await propose(set, tree);
      const files = proposal.files.filter(({ before, after }) => !(before && after?.equals(before)));
      if (files.length === 0) return proposal;
      const change: ProjectChange = {
        ...proposal,
        ...author,
        files,
        before: set.with(files.map(({ path, before }) => [path, before])),
        after: set.with(files.map(({ path, after }) => [path, after])),
      };
      await approveChange(studio, change);
      if (change.dryRun) return proposal;
      for (const replaced of workflowsIn(files, "before")) await recordAsFound(studio, replaced);
      if (!(await store.commit(tree, files, { followLinks: author.source === "studio" }))) continue;
      await proposal.follow?.();
      await record(studio, change);
      studio.attendant.noticeEdit();
      return proposal;
    }
    throw new ConflictError("The project's files keep changing, so nothing was saved.", "Try again.");
  });
}

async function record(studio: Studio, { actor, source, files, before }: ProjectChange): Promise<void> {
  const author = { source, by: actor.name || undefined };
  await recordOrigins(studio, files, author, before);
  for (const saved of workflowsIn(files, "after"))
    await recordRevision(studio, saved.name, textOf(saved), author);
}

/** Each by itself, which is enough to tell its name. */
const workflowsIn = (files: readonly FileChange[], side: "before" | "after"): WorkflowFile[] =>
  files.flatMap(({ path, [side]: bytes }) =>
    bytes && isWorkflowPath(path) ? Library.of({ [path]: new TextDecoder().decode(bytes) }).all() : [],
  );

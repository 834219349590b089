import { ForbiddenError } from "../../model/errors.ts";
import type { Draft } from "../studio/views/workflows.ts";
import { textOf, type WorkflowSet } from "../studio/workflow-set.ts";
import { needsToChange } from "./needs.ts";
import type { Pass } from "./pass.ts";
import { hiddenFiles } from "./sight.ts";

/**
 * A draft gets back the secrets of the workflow that it comes from, and even its problems could spell them out.
 * So someone who may only look at that workflow can have it checked only as it stands.
 */
export function requireToDraft(pass: Pass, set: WorkflowSet, draft: Draft): void {
  const { text, replaces, copyOf } = draft;
  if (copyOf !== undefined) requireToCopy(pass, set, copyOf);
  if (replaces === undefined) pass.require({ to: "be", role: "editor" });
  else {
    pass.require({ to: "view", workflow: replaces });
    const toChange = { to: "manage", workflow: replaces } as const;
    if (!pass.may(toChange) && text !== set.mask(textOf(set.find(replaces)))) pass.require(toChange);
  }
  refuseHiddenSql(pass, set, draft);
}

/** A plan or a run shows the SQL that a workflow names. */
function refuseHiddenSql(pass: Pass, set: WorkflowSet, draft: Draft): void {
  if (pass.hiddenWorkflows().length === 0) return;
  const { file, sources } = set.compile(draft).workflow;
  const isHidden = hiddenFiles(set.library, pass);
  const hidden = Object.keys(sources).find((path) => path !== file && isHidden(path));
  if (hidden === undefined) return;
  throw new ForbiddenError(
    `${hidden} is part of a workflow that is not shared with ${pass.actor.name}.`,
    "Ask its owner to share it.",
  );
}

/** Checking a draft's Python starts Python, so this comes first, though the change is judged again in full. */
export function requireToSave(pass: Pass, set: WorkflowSet, draft: Draft): void {
  if (draft.replaces !== undefined) pass.require({ to: "edit", workflow: draft.replaces });
  requireToDraft(pass, set, draft);
  if (pass.may({ to: "be", role: "developer" })) return;
  const [, ...forCode] = needsToChange(set.compile(draft).workflow, "edit");
  pass.require(...forCode);
}

export function requireToCopy(pass: Pass, set: WorkflowSet, workflow: string): void {
  pass.require({ to: "copy", workflow });
  if (pass.may({ to: "manage", workflow })) return;
  const stored = textOf(set.find(workflow));
  if (set.mask(stored) === stored) return;
  throw new ForbiddenError(
    `${workflow} holds a secret, which a copy would give to ${pass.actor.name}.`,
    "Paste its text into a new workflow, and type a secret of your own.",
  );
}
